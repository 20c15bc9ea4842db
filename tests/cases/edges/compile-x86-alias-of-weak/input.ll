target triple = "x86_64-unknown-linux-gnu"

@g = alias i32 (i32), ptr @f

define weak i32 @f(i32 %x) {
  ret i32 %x
}
