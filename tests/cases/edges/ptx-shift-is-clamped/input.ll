target triple = "nvptx64-nvidia-cuda"

define i32 @f(i32 %x) {
  %c = and i32 %x, 31
  %r = shl i32 1, %c
  ret i32 %r
}
