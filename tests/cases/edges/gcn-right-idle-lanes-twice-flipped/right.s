	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_or_saveexec_b64 s[4:5], -1
	v_not_b32_e32 v1, v1
	v_not_b32_e32 v1, v1
	s_mov_b64 exec, s[4:5]
	s_setpc_b64 s[30:31]
