; One function for each lowering that LLVM got wrong.

define double @ceil(double %x) {
  %r = call double @llvm.ceil.f64(double %x)
  ret double %r
}

define double @rint(double %x) {
  %r = call double @llvm.rint.f64(double %x)
  ret double %r
}

define float @u64_to_f32(i64 %x) {
  %r = uitofp i64 %x to float
  ret float %r
}

define i32 @udiv24(i32 %x, i32 %y) {
  %a = and i32 %x, 16777215
  %b = and i32 %y, 16777215
  %r = udiv i32 %a, %b
  ret i32 %r
}

define signext i16 @sdiv16(i16 signext %a, i16 signext %b) {
  %r = sdiv i16 %a, %b
  ret i16 %r
}

define { i32, i32 } @udivrem(i32 %a, i32 %b) {
  %q = udiv i32 %a, %b
  %r = urem i32 %a, %b
  %half = insertvalue { i32, i32 } poison, i32 %q, 0
  %both = insertvalue { i32, i32 } %half, i32 %r, 1
  ret { i32, i32 } %both
}

define i32 @ubfe_of_sign_bits(i32 %x) {
  %s = ashr i32 %x, 24
  %r = call i32 @llvm.amdgcn.ubfe.i32(i32 %s, i32 0, i32 8)
  ret i32 %r
}

define void @store_byte(ptr addrspace(5) %p, i8 %v) {
  store i8 %v, ptr addrspace(5) %p
  ret void
}
