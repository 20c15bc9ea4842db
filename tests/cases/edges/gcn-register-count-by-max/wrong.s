	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_e32 v20, 0x3e8
	v_add_u32_e32 v0, v0, v20
	s_setpc_b64 s[30:31]
	.set f.num_vgpr, max(1, 2)
