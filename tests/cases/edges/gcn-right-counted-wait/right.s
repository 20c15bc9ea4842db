	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	global_load_dword v4, v[0:1], off
	global_load_dword v5, v[2:3], off
	s_waitcnt vmcnt(1)
	v_sub_u32_e32 v4, 0, v4
	s_waitcnt vmcnt(0)
	v_add_u32_e32 v0, v4, v5
	s_setpc_b64 s[30:31]
