; Each paragraph is a module. Its assembly for GCN is a seed of the fuzz target `text`.

define void @f(ptr addrspace(1) %p, ptr addrspace(3) %q, i16 %x) {
  %at = getelementptr i32, ptr addrspace(3) %q, i32 4
  %a = load i32, ptr addrspace(3) %at
  %b = lshr i32 %a, 16
  %c = sext i16 %x to i32
  %d = add i32 %b, %c
  store i32 %d, ptr addrspace(1) %p
  ret void
}

define <2 x half> @f(<2 x half> %x, <2 x half> %y) {
  %a = fneg <2 x half> %x
  %b = fmul <2 x half> %a, %y
  %c = fadd <2 x half> %b, <half 1.0, half 3.0>
  ret <2 x half> %c
}

define i32 @f(ptr addrspace(5) %p, i32 inreg %x) {
  %a = load i32, ptr addrspace(5) %p
  %b = mul i32 %x, 1000
  %c = or i32 %a, %b
  ret i32 %c
}

define <2 x i16> @f(<2 x i16> %x, <2 x i16> %y, i16 %z) {
  %a = shufflevector <2 x i16> %x, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  %b = call <2 x i16> @llvm.uadd.sat.v2i16(<2 x i16> %a, <2 x i16> %y)
  %c = mul i16 %z, -300
  %d = insertelement <2 x i16> %b, i16 %c, i32 1
  ret <2 x i16> %d
}

define double @f(double %x, ptr addrspace(4) inreg %p) {
  %a = load double, ptr addrspace(4) %p
  %b = call double @llvm.fabs.f64(double %x)
  %c = call double @llvm.fma.f64(double %a, double %b, double -4.0)
  %d = fcmp olt double %c, 100.0
  %e = select i1 %d, double %c, double 0.5
  ret double %e
}
