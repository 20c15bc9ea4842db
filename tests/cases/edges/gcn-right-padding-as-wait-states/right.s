	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_e32 v2, s16
	s_mov_b32 s5, s17
	v_readfirstlane_b32 s4, v2
	.p2align 6
	s_load_dword s6, s[4:5], 0x0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s6
	s_setpc_b64 s[30:31]
