; Lowerings that real workloads seldom reach.

define i8 @sdiv_i8(i8 %a, i8 %b) {
  %r = sdiv i8 %a, %b
  ret i8 %r
}

define i8 @urem_i8(i8 %a, i8 %b) {
  %r = urem i8 %a, %b
  ret i8 %r
}

define i8 @srem_i8(i8 %a, i8 %b) {
  %r = srem i8 %a, %b
  ret i8 %r
}

define i24 @sdiv_i24(i24 %a, i24 %b) {
  %r = sdiv i24 %a, %b
  ret i24 %r
}

define i24 @urem_i24(i24 %a, i24 %b) {
  %r = urem i24 %a, %b
  ret i24 %r
}

define i24 @srem_i24(i24 %a, i24 %b) {
  %r = srem i24 %a, %b
  ret i24 %r
}

define i32 @sdiv_i32(i32 %a, i32 %b) {
  %r = sdiv i32 %a, %b
  ret i32 %r
}

define i32 @urem_i32(i32 %a, i32 %b) {
  %r = urem i32 %a, %b
  ret i32 %r
}

define i32 @srem_i32(i32 %a, i32 %b) {
  %r = srem i32 %a, %b
  ret i32 %r
}

define i64 @mul_i64(i64 %a, i64 %b) {
  %r = mul nsw i64 %a, %b
  ret i64 %r
}

define i1 @mul_overflows_i64(i64 %a, i64 %b) {
  %both = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %a, i64 %b)
  %r = extractvalue { i64, i1 } %both, 1
  ret i1 %r
}

define i64 @high_and_low_product(i64 %a, i64 %b) {
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %p = mul nuw i128 %x, %y
  %s = lshr i128 %p, 64
  %high = trunc nuw i128 %s to i64
  %low = trunc i128 %p to i64
  %r = xor i64 %high, %low
  ret i64 %r
}

define i64 @signed_high_product(i64 %a) {
  %x = sext i64 %a to i128
  %p = mul nsw i128 %x, -7046029254386353131
  %s = lshr i128 %p, 64
  %r = trunc i128 %s to i64
  ret i64 %r
}

define double @floor_f64(double %x) {
  %r = call double @llvm.floor.f64(double %x)
  ret double %r
}

define double @trunc_f64(double %x) {
  %r = call double @llvm.trunc.f64(double %x)
  ret double %r
}

define double @nearbyint_f64(double %x) {
  %r = call double @llvm.nearbyint.f64(double %x)
  ret double %r
}

define double @round_f64(double %x) {
  %r = call double @llvm.round.f64(double %x)
  ret double %r
}

define float @s64_to_float(i64 %x) {
  %r = sitofp i64 %x to float
  ret float %r
}

define i64 @float_to_s64(float %x) {
  %r = fptosi float %x to i64
  ret i64 %r
}

define double @s64_to_double(i64 %x) {
  %r = sitofp i64 %x to double
  ret double %r
}

define i64 @double_to_s64(double %x) {
  %r = fptosi double %x to i64
  ret i64 %r
}

define double @u64_to_double(i64 %x) {
  %r = uitofp i64 %x to double
  ret double %r
}

define float @minimum(float %a, float %b) {
  %r = call nnan float @llvm.minimum.f32(float %a, float %b)
  ret float %r
}

define i64 @bswap(i64 %x) {
  %r = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %r
}

define double @floor_flushing(double %x) #0 {
  %r = call double @llvm.floor.f64(double %x)
  ret double %r
}

define float @max_flushing(float %a, float %b) #0 {
  %r = call float @llvm.maxnum.f32(float %a, float %b)
  ret float %r
}

define i1 @"a name; with spaces"(i1 %a, i1 zeroext %b) {
  %r = icmp sgt i1 %a, %b
  ret i1 %r
}

attributes #0 = { nounwind "denormal-fp-math"="preserve-sign,preserve-sign" }
