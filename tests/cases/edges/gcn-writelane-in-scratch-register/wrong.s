	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_writelane_b32 v1, s30, 3
	s_setpc_b64 s[30:31]
