; ceil as LLVM lowers it for gfx600, which is wrong, and repaired:
;
;     truelow check examples/ceil.ll

define double @src_llvm(double %x) {
  %r = call double @llvm.ceil.f64(double %x)
  ret double %r
}

define double @tgt_llvm(double %x) {
  %t = call double @llvm.trunc.f64(double %x)
  %up = fcmp ogt double %x, %t
  %step = select i1 %up, double 1.0, double 0.0
  %r = fadd double %t, %step
  ret double %r
}

define double @src_repaired(double %x) {
  %r = call double @llvm.ceil.f64(double %x)
  ret double %r
}

define double @tgt_repaired(double %x) {
  %t = call double @llvm.trunc.f64(double %x)
  %up = fcmp ogt double %x, %t
  %next = fadd double %t, 1.0
  %r = select i1 %up, double %next, double %t
  ret double %r
}
