define amdgpu_kernel void @ids(ptr addrspace(1) %out, float %a, float %b, float %c) {
  %id = call i32 @llvm.r600.read.tidig.y()
  %group = call i32 @llvm.r600.read.tgid.x()
  %size = call i32 @llvm.r600.read.local.size.x()
  %start = mul i32 %group, %size
  %index = add i32 %start, %id
  %size.a = call float @llvm.fabs.f32(float %a)
  %fused = call float @llvm.fma.f32(float %size.a, float %b, float %c)
  %root = call float @llvm.r600.recipsqrt.ieee.f32(float %fused)
  %is_big = fcmp ogt float %root, 0.125
  %byte = select i1 %is_big, i8 200, i8 3
  %p = getelementptr i8, ptr addrspace(1) %out, i32 %index
  store i8 %byte, ptr addrspace(1) %p
  ret void
}
