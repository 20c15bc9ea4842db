target triple = "nvptx64-nvidia-cuda"

define i32 @f(i32 %x) {
  %r = call i32 @llvm.umin.i32(i32 %x, i32 7)
  ret i32 %r
}
