target triple = "x86_64-unknown-linux-gnu"

define i64 @f(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %g, i64 %h) {
  %r = add i64 %a, %h
  ret i64 %r
}
