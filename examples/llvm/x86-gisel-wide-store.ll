; Target: x86-64-v3 -global-isel
target triple = "x86_64-unknown-linux-gnu"

define void @f(i48 %x, ptr %p) {
  store i48 %x, ptr %p
  ret void
}
