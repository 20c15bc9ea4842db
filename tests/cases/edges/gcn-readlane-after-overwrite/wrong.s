	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_or_saveexec_b64 s[4:5], -1
	buffer_store_dword v1, off, s[0:3], s32
	s_mov_b64 exec, s[4:5]
	v_writelane_b32 v1, s34, 0
	v_mov_b32_e32 v1, 0
	v_readlane_b32 s34, v1, 0
	s_or_saveexec_b64 s[4:5], -1
	buffer_load_dword v1, off, s[0:3], s32
	s_mov_b64 exec, s[4:5]
	s_waitcnt vmcnt(0)
	s_nop 4
	s_setpc_b64 s[30:31]
