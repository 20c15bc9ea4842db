; Operations across lanes. Each work-item stores eight words.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %value = add i32 %id, 100
  %third = urem i32 %id, 3
  %is = icmp eq i32 %third, 0
  %ballot = call i64 @llvm.amdgcn.ballot.i64(i1 %is)
  %low = trunc i64 %ballot to i32
  %shifted = lshr i64 %ballot, 32
  %high = trunc i64 %shifted to i32
  %read = call i32 @llvm.amdgcn.readlane.i32(i32 %value, i32 %n)
  %right = call i32 @llvm.amdgcn.update.dpp.i32(i32 7, i32 %value, i32 274, i32 15, i32 15, i1 false)
  %quad = call i32 @llvm.amdgcn.update.dpp.i32(i32 %id, i32 %value, i32 27, i32 13, i32 7, i1 true)
  %left = call i32 @llvm.amdgcn.update.dpp.i32(i32 7, i32 %value, i32 257, i32 15, i32 15, i1 true)
  %swizzled = call i32 @llvm.amdgcn.ds.swizzle(i32 %value, i32 4127)
  %flipped = xor i32 %id, 5
  %address = shl i32 %flipped, 2
  %sent = call i32 @llvm.amdgcn.ds.permute(i32 %address, i32 %value)
  %row = getelementptr [8 x i32], ptr addrspace(1) %out, i32 %id
  %v0 = insertelement <8 x i32> poison, i32 %low, i32 0
  %v1 = insertelement <8 x i32> %v0, i32 %high, i32 1
  %v2 = insertelement <8 x i32> %v1, i32 %read, i32 2
  %v3 = insertelement <8 x i32> %v2, i32 %right, i32 3
  %v4 = insertelement <8 x i32> %v3, i32 %quad, i32 4
  %v5 = insertelement <8 x i32> %v4, i32 %left, i32 5
  %v6 = insertelement <8 x i32> %v5, i32 %swizzled, i32 6
  %v7 = insertelement <8 x i32> %v6, i32 %sent, i32 7
  store <8 x i32> %v7, ptr addrspace(1) %row, align 4
  ret void
}

define amdgpu_kernel void @rows(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %value = add i32 %id, 100
  %within = call i32 @llvm.amdgcn.permlane16.i32(i32 7, i32 %value, i32 -1985229329, i32 19088743, i1 false, i1 false)
  %across = call i32 @llvm.amdgcn.permlanex16.i32(i32 7, i32 %value, i32 %n, i32 %n, i1 true, i1 false)
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  %row = getelementptr [3 x i32], ptr addrspace(1) %out, i32 %id
  %v0 = insertelement <3 x i32> poison, i32 %within, i32 0
  %v1 = insertelement <3 x i32> %v0, i32 %across, i32 1
  %v2 = insertelement <3 x i32> %v1, i32 %size, i32 2
  store <3 x i32> %v2, ptr addrspace(1) %row, align 4
  ret void
}
