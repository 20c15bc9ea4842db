; Target: x86-64-v3
target triple = "x86_64-unknown-linux-gnu"

define double @f(double %a, double %b) {
  %r = call double @llvm.minnum.f64(double %a, double %b)
  ret double %r
}
