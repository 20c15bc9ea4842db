	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_pk_add_u16 v0, v0, 1
	s_setpc_b64 s[30:31]
