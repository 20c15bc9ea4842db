	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_movk_i32 ttmp4, 0x3e8
	v_add_u32_e32 v0, ttmp4, v0
	s_setpc_b64 s[30:31]
