target triple = "x86_64-unknown-linux-gnu"

define zeroext i1 @f() "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = fcmp oeq float 0x36A0000000000000, 0.0
  ret i1 %r
}
