target triple = "nvptx64-nvidia-cuda"

define i32 @f(i32 %x) {
  ret i32 %x
}
