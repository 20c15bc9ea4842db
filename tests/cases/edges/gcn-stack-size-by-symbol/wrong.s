	.text
	.globl f
f:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	buffer_store_dword v0, off, s[0:3], s32
	s_waitcnt vmcnt(0)
	buffer_load_dword v0, off, s[0:3], s32
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
	.set bytes, 0
	.set f.private_seg_size, bytes
