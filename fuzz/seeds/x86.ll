; Each paragraph is a module. Its assembly for x86 is a seed of the fuzz target `text`.

define void @f(ptr %p, i64 %i, i8 %x) {
  %at = getelementptr i16, ptr %p, i64 %i
  %a = load i16, ptr %at
  %b = add i16 %a, 1000
  store i16 %b, ptr %at
  %c = icmp eq i8 %x, -3
  %d = zext i1 %c to i8
  store i8 %d, ptr %p
  ret void
}

define <16 x i32> @f(<16 x i32> %x, <16 x i32> %y) {
  %c = icmp ult <16 x i32> %x, %y
  %a = sub <16 x i32> %x, %y
  %r = select <16 x i1> %c, <16 x i32> %a, <16 x i32> zeroinitializer
  ret <16 x i32> %r
}

define <4 x float> @f(<4 x float> %x, <4 x float> %y, ptr %p) {
  %c = fcmp ole <4 x float> %x, %y
  %s = shufflevector <4 x float> %x, <4 x float> %y, <4 x i32> <i32 3, i32 0, i32 5, i32 6>
  %r = select <4 x i1> %c, <4 x float> %s, <4 x float> <float 1.0, float 2.0, float 3.0, float 4.0>
  %e = extractelement <4 x float> %r, i32 2
  store float %e, ptr %p
  ret <4 x float> %r
}

define i64 @f(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %g, i64 %h, <8 x i16> %v) "frame-pointer"="all" {
  %i = and i64 %a, 7
  %l = extractelement <8 x i16> %v, i64 %i
  %w = zext i16 %l to i64
  %q = udiv i64 %h, %w
  ret i64 %q
}

define <4 x float> @f(ptr %p) {
  %x = load <4 x double>, ptr %p
  %r = fptrunc <4 x double> %x to <4 x float>
  ret <4 x float> %r
}

define i32 @f(i32 %x) {
  %r = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 1)
  ret i32 %r
}
declare i32 @llvm.fshl.i32(i32, i32, i32)
