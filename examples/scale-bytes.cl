// Scales each byte, divides it by another, and reverses the group's results through local memory.
kernel void scale_bytes(global const uchar *in, global uchar *out, float scale, uchar divisor) {
    local uchar tile[256];
    uint size = __builtin_amdgcn_workgroup_size_x(), lane = __builtin_amdgcn_workitem_id_x();
    uint i = __builtin_amdgcn_workgroup_id_x() * size + lane;
    tile[lane] = (uchar)(in[i] / scale) / divisor;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    out[i] = tile[size - 1 - lane];
}
