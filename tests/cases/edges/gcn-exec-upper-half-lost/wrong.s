	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b64 s[4:5], exec
	s_mov_b64 exec, 0
	s_mov_b32 exec_lo, s4
	s_setpc_b64 s[30:31]
