	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	global_store_dwordx4 v[0:1], v[2:5], off
	v_mov_b32_e32 v5, 0
	v_mov_b32_e32 v0, 0
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
