	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	ds_read_b32 v0, v0
	s_load_dword s4, s[16:17], 0x0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v1, v0
	s_waitcnt lgkmcnt(0)
	v_add_u32_e32 v0, s4, v1
	s_setpc_b64 s[30:31]
