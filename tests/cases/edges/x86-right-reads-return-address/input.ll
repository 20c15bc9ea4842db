target triple = "x86_64-unknown-linux-gnu"

define i64 @f(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %g, i64 %h) {
  ret i64 %h
}
