; Each name ends in its verdict: `proven`, `unknown`, `unsupported`, or what a counterexample must show to differ.

define i33 @src_flag_dropped_proven(i33 %x) {
  %r = add nsw i33 %x, 1
  ret i33 %r
}
define i33 @tgt_flag_dropped_proven(i33 %x) {
  %r = sub i33 %x, -1
  ret i33 %r
}

define i32 @src_flag_added_poison(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}
define i32 @tgt_flag_added_poison(i32 %x) {
  %r = shl nuw i32 %x, 1
  ret i32 %r
}

define i1 @src_samesign_proven(i8 %x, i8 %y) {
  %r = icmp samesign ult i8 %x, %y
  ret i1 %r
}
define i1 @tgt_samesign_proven(i8 %x, i8 %y) {
  %r = icmp slt i8 %x, %y
  ret i1 %r
}

define i8 @src_noundef_added_undefined_behaviour(i8 %x) {
  ret i8 %x
}
define i8 @tgt_noundef_added_undefined_behaviour(i8 noundef %x) {
  ret i8 %x
}

define i8 @src_range_proven(i8 range(i8 -2, 2) %x) {
  %r = ashr i8 %x, 1
  ret i8 %r
}
define i8 @tgt_range_proven(i8 range(i8 -2, 2) %x) {
  %r = ashr i8 %x, 7
  ret i8 %r
}

define i8 @src_assume_proven(i8 %x) {
  %c = icmp ult i8 %x, 8
  call void @llvm.assume(i1 %c)
  ret i8 %x
}
define i8 @tgt_assume_proven(i8 %x) {
  %r = and i8 %x, 7
  ret i8 %r
}

define i32 @src_division_by_seven_proven(i32 %x) {
  %r = udiv i32 %x, 7
  ret i32 %r
}
define i32 @tgt_division_by_seven_proven(i32 %x) {
  %w = zext i32 %x to i128
  %p = mul i128 %w, 4908534053
  %q = lshr i128 %p, 35
  %r = trunc i128 %q to i32
  ret i32 %r
}

define i32 @src_division_by_seven_value(i32 %x) {
  %r = udiv i32 %x, 7
  ret i32 %r
}
define i32 @tgt_division_by_seven_value(i32 %x) {
  %w = zext i32 %x to i64
  %p = mul i64 %w, 2454267027
  %q = lshr i64 %p, 34
  %r = trunc i64 %q to i32
  ret i32 %r
}

define i8 @src_guarded_division_proven(i8 %x, i8 %y) {
  %z = icmp eq i8 %y, 0
  br i1 %z, label %out, label %go
go:
  %q = udiv i8 %x, %y
  br label %out
out:
  %r = phi i8 [ %x, %0 ], [ %q, %go ]
  ret i8 %r
}
define i8 @tgt_guarded_division_proven(i8 %x, i8 %y) {
  %d = call i8 @llvm.umax.i8(i8 %y, i8 1)
  %r = udiv i8 %x, %d
  ret i8 %r
}

define i8 @src_branch_on_poison_undefined_behaviour(i1 %c) {
  %r = zext i1 %c to i8
  ret i8 %r
}
define i8 @tgt_branch_on_poison_undefined_behaviour(i1 %c) {
  br i1 %c, label %a, label %b
a:
  ret i8 1
b:
  ret i8 0
}

define <4 x i16> @src_lanes_proven(<4 x i16> %x) {
  %r = mul <4 x i16> %x, splat (i16 3)
  ret <4 x i16> %r
}
define <4 x i16> @tgt_lanes_proven(<4 x i16> %x) {
  %d = shl <4 x i16> %x, splat (i16 1)
  %r = add <4 x i16> %d, %x
  ret <4 x i16> %r
}

define <2 x i8> @src_last_lane_value(<2 x i8> %x) {
  %r = add <2 x i8> %x, <i8 1, i8 2>
  ret <2 x i8> %r
}
define <2 x i8> @tgt_last_lane_value(<2 x i8> %x) {
  %r = add <2 x i8> %x, <i8 1, i8 1>
  ret <2 x i8> %r
}

define <2 x i8> @src_lanes_joined_poison(<2 x i8> %x) {
  ret <2 x i8> %x
}
define <2 x i8> @tgt_lanes_joined_poison(<2 x i8> %x) {
  %w = bitcast <2 x i8> %x to i16
  %r = bitcast i16 %w to <2 x i8>
  ret <2 x i8> %r
}

define <16 x i8> @src_shuffle_by_pshufb_proven(<16 x i8> %x) {
  %r = shufflevector <16 x i8> %x, <16 x i8> poison, <16 x i32> splat (i32 3)
  ret <16 x i8> %r
}
define <16 x i8> @tgt_shuffle_by_pshufb_proven(<16 x i8> %x) {
  %r = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %x, <16 x i8> splat (i8 115))
  ret <16 x i8> %r
}

define i32 @src_permute_proven(i32 %x) {
  %r = call i32 @llvm.bswap.i32(i32 %x)
  ret i32 %r
}
define i32 @tgt_permute_proven(i32 %x) {
  %r = call i32 @llvm.amdgcn.perm(i32 0, i32 %x, i32 66051)
  ret i32 %r
}

define float @src_rounding_mode_value(i32 %x) {
  %r = call float @llvm.nvvm.i2f.rm(i32 %x)
  ret float %r
}
define float @tgt_rounding_mode_value(i32 %x) {
  %r = sitofp i32 %x to float
  ret float %r
}

define void @src_loop_unknown() {
  br label %l
l:
  br label %l
}
define void @tgt_loop_unknown() {
  ret void
}

define i8 @src_call_event(i8 %x) {
  ret i8 %x
}
define i8 @tgt_call_event(i8 %x) {
  %r = call i8 @elsewhere(i8 %x)
  ret i8 %r
}

define float @src_intrinsic_unsupported(float %x) {
  %r = call float @llvm.sin.f32(float %x)
  ret float %r
}
define float @tgt_intrinsic_unsupported(float %x) {
  ret float %x
}

define float @src_reassoc_proven(float %x) {
  %r = fadd reassoc float %x, %x
  ret float %r
}
define float @tgt_reassoc_proven(float %x) {
  %r = fadd float %x, %x
  ret float %r
}

define i8 @src_signature_unsupported(i8 %x) {
  ret i8 %x
}
define i8 @tgt_signature_unsupported(i8 zeroext %x) {
  ret i8 %x
}

define half @src_frexp_undone_proven(half nofpclass(nan inf) %x) {
  ret half %x
}
define half @tgt_frexp_undone_proven(half %x) {
  %both = call { half, i32 } @llvm.frexp.f16.i32(half %x)
  %fraction = extractvalue { half, i32 } %both, 0
  %exponent = extractvalue { half, i32 } %both, 1
  %r = call half @llvm.ldexp.f16.i32(half %fraction, i32 %exponent)
  ret half %r
}

define i1 @src_frexp_range_proven(half nofpclass(nan inf zero) %x) {
  %both = call { half, i32 } @llvm.frexp.f16.i32(half %x)
  %fraction = extractvalue { half, i32 } %both, 0
  %size = call half @llvm.fabs.f16(half %fraction)
  %low = fcmp oge half %size, 0.5
  %high = fcmp olt half %size, 1.0
  %r = and i1 %low, %high
  ret i1 %r
}
define i1 @tgt_frexp_range_proven(half %x) {
  ret i1 true
}

declare i8 @elsewhere(i8)
