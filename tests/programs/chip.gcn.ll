; Local memory, ids, modifiers, and the intrinsics that are one instruction.

@flag = internal addrspace(3) global i8 poison
@tile = internal addrspace(3) global [1024 x i64] undef, align 4

define amdgpu_kernel void @local_layout(ptr addrspace(1) align 8 %out, ptr addrspace(3) align 8 %given, i64 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.z()
  %narrow = trunc i32 %group to i8
  store i8 %narrow, ptr addrspace(3) @flag
  %p = getelementptr i64, ptr addrspace(3) @tile, i32 %id
  store i64 %x, ptr addrspace(3) %p, align 4
  call void @llvm.amdgcn.s.barrier()
  %a = load i64, ptr addrspace(3) %p, align 4
  %q = getelementptr i8, ptr addrspace(3) %given, i32 8
  %b = load i64, ptr addrspace(3) %q, align 8
  %c = load i64, ptr addrspace(3) %given, align 4
  %d = sub i64 %a, %b
  %r = xor i64 %d, %c
  store i64 %r, ptr addrspace(1) %out
  ret void
}

define i32 @ids_in_a_function() {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %implicit = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %implicit, i64 12
  %size = load i16, ptr addrspace(4) %p, align 4
  %wide = zext i16 %size to i32
  %start = mul i32 %group, %wide
  %id = add i32 %start, %x
  %r = sub i32 %id, %z
  ret i32 %r
}

define amdgpu_kernel void @scalar_offsets(ptr addrspace(1) align 4 %out, ptr addrspace(4) align 4 %in, i16 %i) {
  %near = getelementptr i32, ptr addrspace(4) %in, i64 255
  %far = getelementptr i32, ptr addrspace(4) %in, i64 256
  %farther = getelementptr i32, ptr addrspace(4) %in, i64 262144
  %index = zext i16 %i to i64
  %varying = getelementptr i32, ptr addrspace(4) %in, i64 %index
  %a = load i32, ptr addrspace(4) %near
  %b = load i32, ptr addrspace(4) %far
  %c = load i32, ptr addrspace(4) %farther
  %d = load i32, ptr addrspace(4) %varying
  %e = sub i32 %a, %b
  %f = xor i32 %c, %d
  %r = mul i32 %e, %f
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define float @modifiers(float %a, float %b) {
  %size = call float @llvm.fabs.f32(float %a)
  %negated = fneg float %size
  %product = fmul float %negated, %b
  %sum = fadd float %product, 0.25
  %raised = call float @llvm.maximumnum.f32(float %sum, float 0.0)
  %r = call float @llvm.minimumnum.f32(float %raised, float 1.0)
  ret float %r
}

define float @scaled(float %a, float %b) "amdgpu-ieee"="false" "denormal-fp-math-f32"="preserve-sign" {
  %sum = fadd float %a, %b
  %doubled = fmul nnan nsz float %sum, 2.0
  %r = call float @llvm.fmuladd.f32(float %doubled, float %a, float 3.5)
  ret float %r
}

define float @division_steps(float %a, float %b) {
  %scaled = call { float, i1 } @llvm.amdgcn.div.scale.f32(float %a, float %b, i1 true)
  %value = extractvalue { float, i1 } %scaled, 0
  %flag = extractvalue { float, i1 } %scaled, 1
  %fused = call float @llvm.amdgcn.div.fmas.f32(float %value, float %a, float %b, i1 %flag)
  %fixed = call float @llvm.amdgcn.div.fixup.f32(float %fused, float %b, float %a)
  %power = call float @llvm.amdgcn.exp2.f32(float %fixed)
  %r = call float @llvm.amdgcn.rsq.clamp.f32(float %power)
  ret float %r
}

define float @legacy_min(float %a, float %b) {
  %less = fcmp olt float %a, %b
  %r = select i1 %less, float %a, float %b
  ret float %r
}

define amdgpu_kernel void @by_reference(i8 %a, ptr addrspace(4) byref([4 x i16]) %s, ptr addrspace(1) %p, i64 %index) {
  %wide = and i64 %index, 3
  %at = getelementptr i16, ptr addrspace(4) %s, i64 %wide
  %r = load i16, ptr addrspace(4) %at
  store i16 %r, ptr addrspace(1) %p, align 1
  ret void
}
