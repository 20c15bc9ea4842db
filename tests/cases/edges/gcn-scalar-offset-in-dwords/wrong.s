	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_load_dword s4, s[16:17], 0x4
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s4
	s_setpc_b64 s[30:31]
