; Vectors and aggregates, which the reader turns into scalars.

%pair = type { i64, <2 x float> }

define <4 x i32> @rotate_lanes(<4 x i32> %v) {
  %r = shufflevector <4 x i32> %v, <4 x i32> undef, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  ret <4 x i32> %r
}

define i32 @dynamic_lanes(i64 %packed, i32 %wide, i16 %new) {
  %v = bitcast i64 %packed to <4 x i16>
  %index = and i32 %wide, 3
  %w = insertelement <4 x i16> %v, i16 %new, i32 %index
  %x = add <4 x i16> %w, splat (i16 7)
  %y = bitcast <4 x i16> %x to <2 x i32>
  %bit = trunc i16 %new to i1
  %r = extractelement <2 x i32> %y, i1 %bit
  ret i32 %r
}

define i32 @odd_bitcast(i32 %a, i32 %b, i32 %c) {
  %v0 = insertelement <3 x i32> zeroinitializer, i32 %a, i64 0
  %v1 = insertelement <3 x i32> %v0, i32 %b, i64 1
  %v2 = insertelement <3 x i32> %v1, i32 %c, i64 2
  %w = bitcast <3 x i32> %v2 to <4 x i24>
  %sum = call i24 @llvm.vector.reduce.add.v4i24(<4 x i24> %w)
  %r = sext i24 %sum to i32
  ret i32 %r
}

define %pair @members(%pair %0, float) local_unnamed_addr #0 {
  %3 = extractvalue %pair %0, 1
  %4 = fcmp olt <2 x float> %3, <float 1.000000e+00, float 0x7FF0000000000000>
  %5 = insertelement <2 x float> %3, float %1, i32 1
  %6 = select <2 x i1> %4, <2 x float> %3, <2 x float> %5, !prof !0
  %7 = insertvalue %pair %0, <2 x float> %6, 1
  ret %pair %7
}

attributes #0 = { nounwind memory(none) "frame-pointer"="none" }

!0 = !{!"branch_weights", i32 1, i32 2}
