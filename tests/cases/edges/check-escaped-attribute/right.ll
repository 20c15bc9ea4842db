define i1 @src(float %x) "denormal-fp-math\2Df32"="preserve-sign,ieee" {
  %r = fcmp oeq float %x, 0.0
  ret i1 %r
}

define i1 @tgt(float %x) "denormal-fp-math\2Df32"="preserve-sign,ieee" {
  %b = bitcast float %x to i32
  %m = shl i32 %b, 1
  %r = icmp eq i32 %m, 0
  ret i1 %r
}
