target triple = "nvptx64-nvidia-cuda"

define i32 @f(ptr addrspace(1) %p) {
  %v = load <2 x i32>, ptr addrspace(1) %p, align 4
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %v)
  ret i32 %r
}
