target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %x) prefix i32 123 {
  ret i32 %x
}
