	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b64 vcc, -1
	s_mov_b32 vcc_hi, 0
	v_cndmask_b32_e64 v1, 0, 1, vcc
	v_readfirstlane_b32 s4, v1
	v_xor_b32_e32 v0, s4, v1
	s_setpc_b64 s[30:31]
