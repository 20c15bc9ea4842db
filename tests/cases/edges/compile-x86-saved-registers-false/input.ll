target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %x, i32 %y) "no_caller_saved_registers"="false" {
  %r = udiv i32 %x, %y
  ret i32 %r
}
