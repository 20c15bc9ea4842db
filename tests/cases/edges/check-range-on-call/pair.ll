define i8 @src(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}

define i8 @tgt(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x), !range !0
  ret i8 %r
}

!0 = !{i8 0, i8 8}
