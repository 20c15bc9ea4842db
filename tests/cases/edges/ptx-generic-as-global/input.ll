target triple = "nvptx64-nvidia-cuda"

define i32 @f(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}
