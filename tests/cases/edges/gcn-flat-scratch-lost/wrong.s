	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 flat_scratch_lo, 0
	s_setpc_b64 s[30:31]
