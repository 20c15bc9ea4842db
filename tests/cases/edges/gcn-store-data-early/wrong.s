	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b64 s[4:5], 0
	s_mov_b32 s6, 0
	s_mov_b32 s7, 0xf000
	buffer_store_dword v2, v[0:1], s[4:7], 0 addr64
	s_waitcnt expcnt(1)
	v_mov_b32_e32 v2, 0
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
