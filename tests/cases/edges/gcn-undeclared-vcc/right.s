	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_cmp_lt_u32_e32 vcc, v0, v1
	v_cndmask_b32_e32 v0, v1, v0, vcc
	s_setpc_b64 s[30:31]
	.set f.numbered_sgpr, 32
	.set f.uses_vcc, 1
