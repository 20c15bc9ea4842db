target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr %p) "no_caller_saved_registers"="false" {
  %x = load i32, ptr %p
  %r = mul i32 %x, %x
  store i32 %r, ptr %p
  ret void
}
