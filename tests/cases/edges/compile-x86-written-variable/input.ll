target triple = "x86_64-unknown-linux-gnu"

@t = global [2 x i32] [i32 1, i32 2]

define i32 @f(i64 %i) {
  %m = and i64 %i, 1
  %p = getelementptr [2 x i32], ptr @t, i64 0, i64 %m
  %r = load i32, ptr %p
  ret i32 %r
}
