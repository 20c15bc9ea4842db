target triple = "x86_64-unknown-linux-gnu"

define i32 @f(ptr %p, i32 %c) {
entry:
  %z = icmp eq i32 %c, 0
  br i1 %z, label %no, label %yes
yes:
  %r = load i32, ptr %p
  ret i32 %r
no:
  ret i32 0
}
