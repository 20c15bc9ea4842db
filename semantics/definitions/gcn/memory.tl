// GCN's accesses to private memory, through the scratch descriptor in s[0:3]. Source: the CLRX documentation.
// What a misaligned dword access does is left undefined, so no rule can rely on it.
truelow 1

inst buffer_load_dword(memory: private, address: b32) -> b32 on gcn as scratch
    undefined if address & 3 != 0
    = read(memory, address, i32)

inst buffer_store_dword(memory: private, value: b32, address: b32) -> private on gcn as scratch
    undefined if address & 3 != 0
    = write(memory, address, value)
