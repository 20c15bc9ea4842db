target triple = "nvptx64-nvidia-cuda"

define i32 @f(i32 %x) {
  %r = add i32 %x, 1000
  ret i32 %r
}
