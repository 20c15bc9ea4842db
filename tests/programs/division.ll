define i64 @udiv64(i64 %a, i64 %b) {
  %r = udiv i64 %a, %b
  ret i64 %r
}

define i64 @srem64(i64 %a, i64 %b) {
  %r = srem i64 %a, %b
  ret i64 %r
}

define i64 @sdiv64_by_ten(i64 %a) {
  %r = sdiv i64 %a, 10
  ret i64 %r
}

define float @quotient(float %a, float %b) {
  %r = fdiv float %a, %b, !fpmath !0
  ret float %r
}

define float @flushed_quotient(float %a, float %b) "denormal-fp-math-f32"="preserve-sign" {
  %r = fdiv afn float %a, %b
  ret float %r
}

define float @root(float %a) {
  %r = call float @llvm.sqrt.f32(float %a), !fpmath !1
  ret float %r
}

!0 = !{float 2.5}
!1 = !{float 3.0}
