; Each paragraph is a module. Its assembly for every family is a seed of the fuzz target `text`.

define i32 @f(i32 %x, i32 %y) {
  %a = add i32 %x, 10
  %b = mul i32 %a, %y
  %c = xor i32 %b, 305419896
  %d = lshr i32 %c, 3
  ret i32 %d
}

define i64 @f(i64 %x, i64 %y) {
  %a = add i64 %x, 81985529216486895
  %b = shl i64 %a, %y
  %c = icmp slt i64 %b, -16
  %d = select i1 %c, i64 %a, i64 %b
  ret i64 %d
}

define signext i16 @f(i8 zeroext %x, i16 %y) {
  %a = zext i8 %x to i16
  %b = mul i16 %a, %y
  %c = add i16 %b, -300
  ret i16 %c
}

define float @f(float %x, float %y) {
  %a = fneg float %x
  %b = call float @llvm.fabs.f32(float %y)
  %c = fmul float %a, %b
  %d = fadd float %c, 0.5
  %e = fmul float %d, 10.0
  ret float %e
}
declare float @llvm.fabs.f32(float)

define i32 @f(double %x, float %y) {
  %a = fpext float %y to double
  %b = fadd double %x, 3.0
  %c = fcmp olt double %a, %b
  %d = fptosi double %b to i32
  %e = select i1 %c, i32 %d, i32 64
  ret i32 %e
}

define void @f(ptr %p, ptr %q) {
  %at = getelementptr i32, ptr %p, i64 4
  %a = load i32, ptr %at
  %b = load i8, ptr %q
  %c = sext i8 %b to i32
  %d = sub i32 %a, %c
  store i32 %d, ptr %p
  ret void
}

define i32 @f(i32 %x, ptr %p) {
  %c = icmp ugt i32 %x, 100
  br i1 %c, label %large, label %done
large:
  %a = load i32, ptr %p
  store i32 %x, ptr %p
  br label %done
done:
  %r = phi i32 [ %a, %large ], [ 7, %0 ]
  ret i32 %r
}

define <2 x i16> @f(<2 x i16> %x, <2 x i16> %y) {
  %s = shufflevector <2 x i16> %y, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  %a = add <2 x i16> %x, %s
  %b = lshr <2 x i16> %a, <i16 1, i16 1>
  ret <2 x i16> %b
}

define <4 x i32> @f(<4 x i32> %x, ptr %p) {
  %y = load <4 x i32>, ptr %p
  %a = add <4 x i32> %x, <i32 1, i32 20, i32 300, i32 -4>
  %b = and <4 x i32> %a, %y
  ret <4 x i32> %b
}
