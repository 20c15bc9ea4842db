	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	flat_load_dword v2, v[0:1]
	s_waitcnt vmcnt(0)
	v_mov_b32_e32 v0, v2
	s_waitcnt lgkmcnt(0)
	s_setpc_b64 s[30:31]
