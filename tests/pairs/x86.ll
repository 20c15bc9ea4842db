; Each name ends in its verdict, as in values.ll.

define <4 x float> @src_blend_by_sign_proven(<4 x float> %a, <4 x float> %b, <4 x float> %m) {
  %r = call <4 x float> @llvm.x86.sse41.blendvps(<4 x float> %a, <4 x float> %b, <4 x float> %m)
  ret <4 x float> %r
}
define <4 x float> @tgt_blend_by_sign_proven(<4 x float> %a, <4 x float> %b, <4 x float> %m) {
  %bits = bitcast <4 x float> %m to <4 x i32>
  %c = icmp slt <4 x i32> %bits, zeroinitializer
  %r = select <4 x i1> %c, <4 x float> %b, <4 x float> %a
  ret <4 x float> %r
}

define <4 x float> @src_blend_by_comparison_value(<4 x float> noundef %a, <4 x float> noundef %b, <4 x float> noundef %m) {
  %r = call <4 x float> @llvm.x86.sse41.blendvps(<4 x float> %a, <4 x float> %b, <4 x float> %m)
  ret <4 x float> %r
}
define <4 x float> @tgt_blend_by_comparison_value(<4 x float> noundef %a, <4 x float> noundef %b, <4 x float> noundef %m) {
  %c = fcmp olt <4 x float> %m, zeroinitializer
  %r = select <4 x i1> %c, <4 x float> %b, <4 x float> %a
  ret <4 x float> %r
}

define i32 @src_movmsk_proven(<16 x i8> %a) {
  %r = call i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8> %a)
  ret i32 %r
}
define i32 @tgt_movmsk_proven(<16 x i8> %a) {
  %c = icmp slt <16 x i8> %a, zeroinitializer
  %bits = bitcast <16 x i1> %c to i16
  %r = zext i16 %bits to i32
  ret i32 %r
}

define <2 x i64> @src_ternary_ignores_poison_proven(<2 x i64> %a, <2 x i64> %b) {
  %r = xor <2 x i64> %a, %b
  ret <2 x i64> %r
}
define <2 x i64> @tgt_ternary_ignores_poison_proven(<2 x i64> %a, <2 x i64> %b) {
  %r = call <2 x i64> @llvm.x86.avx512.pternlog.q.128(<2 x i64> %a, <2 x i64> %b, <2 x i64> poison, i32 60)
  ret <2 x i64> %r
}

define <2 x i64> @src_ternary_is_not_all_poison_value(<2 x i64> %a, <2 x i64> %b) {
  %r = call <2 x i64> @llvm.x86.avx512.pternlog.q.128(<2 x i64> %a, <2 x i64> %b, <2 x i64> poison, i32 60)
  ret <2 x i64> %r
}
define <2 x i64> @tgt_ternary_is_not_all_poison_value(<2 x i64> %a, <2 x i64> %b) {
  %r = or <2 x i64> %a, %b
  ret <2 x i64> %r
}

define i32 @src_truncation_proven(<4 x float> %a) {
  %x = extractelement <4 x float> %a, i32 0
  %r = fptosi float %x to i32
  ret i32 %r
}
define i32 @tgt_truncation_proven(<4 x float> %a) {
  %r = call i32 @llvm.x86.sse.cvttss2si(<4 x float> %a)
  ret i32 %r
}

define i32 @src_truncation_does_not_saturate_value(<4 x float> %a) {
  %r = call i32 @llvm.x86.sse.cvttss2si(<4 x float> %a)
  ret i32 %r
}
define i32 @tgt_truncation_does_not_saturate_value(<4 x float> %a) {
  %x = extractelement <4 x float> %a, i32 0
  %r = call i32 @llvm.fptosi.sat.i32.f32(float %x)
  ret i32 %r
}

define <4 x float> @src_floor_proven(<4 x float> %a) {
  %r = call <4 x float> @llvm.floor.v4f32(<4 x float> %a)
  ret <4 x float> %r
}
define <4 x float> @tgt_floor_proven(<4 x float> %a) {
  %r = call <4 x float> @llvm.x86.sse41.round.ps(<4 x float> %a, i32 9)
  ret <4 x float> %r
}

define <8 x double> @src_current_rounding_proven(<8 x double> %a, <8 x double> %b) {
  %r = call <8 x double> @llvm.x86.avx512.add.pd.512(<8 x double> %a, <8 x double> %b, i32 4)
  ret <8 x double> %r
}
define <8 x double> @tgt_current_rounding_proven(<8 x double> %a, <8 x double> %b) {
  %r = fadd <8 x double> %a, %b
  ret <8 x double> %r
}

define <8 x double> @src_rounding_down_value(<8 x double> %a, <8 x double> %b) {
  %r = call <8 x double> @llvm.x86.avx512.add.pd.512(<8 x double> %a, <8 x double> %b, i32 9)
  ret <8 x double> %r
}
define <8 x double> @tgt_rounding_down_value(<8 x double> %a, <8 x double> %b) {
  %r = fadd <8 x double> %a, %b
  ret <8 x double> %r
}

define <8 x double> @src_no_such_rounding_unsupported(<8 x double> %a, <8 x double> %b) {
  %r = call <8 x double> @llvm.x86.avx512.add.pd.512(<8 x double> %a, <8 x double> %b, i32 5)
  ret <8 x double> %r
}
define <8 x double> @tgt_no_such_rounding_unsupported(<8 x double> %a, <8 x double> %b) {
  %r = fadd <8 x double> %a, %b
  ret <8 x double> %r
}

define <4 x float> @src_varying_immediate_unsupported(<4 x float> %a, i32 %imm) {
  %r = call <4 x float> @llvm.x86.sse41.round.ps(<4 x float> %a, i32 %imm)
  ret <4 x float> %r
}
define <4 x float> @tgt_varying_immediate_unsupported(<4 x float> %a, i32 %imm) {
  %r = freeze <4 x float> %a
  ret <4 x float> %r
}

define <4 x float> @src_flag_on_a_masked_form_unsupported(<4 x float> %a) {
  %r = call nnan <4 x float> @llvm.x86.avx512.mask.getexp.ps.128(<4 x float> %a, <4 x float> %a, i8 0)
  ret <4 x float> %r
}
define <4 x float> @tgt_flag_on_a_masked_form_unsupported(<4 x float> %a) {
  %r = call nnan <4 x float> @llvm.x86.avx512.mask.getexp.ps.128(<4 x float> %a, <4 x float> %a, i8 0)
  ret <4 x float> %r
}

define <4 x float> @src_reciprocal_is_inexact_value(<4 x float> %a) {
  %r = fdiv <4 x float> splat (float 1.0), %a
  ret <4 x float> %r
}
define <4 x float> @tgt_reciprocal_is_inexact_value(<4 x float> %a) {
  %r = call <4 x float> @llvm.x86.sse.rcp.ps(<4 x float> %a)
  ret <4 x float> %r
}

define i64 @src_unspecified_lanes_differ_value(<2 x i64> noundef %a) {
  %r = add i64 0, 0
  ret i64 %r
}
define i64 @tgt_unspecified_lanes_differ_value(<2 x i64> noundef %a) {
  %x = call <2 x i64> @llvm.x86.sse4a.extrqi(<2 x i64> %a, i8 1, i8 0)
  %y = call <2 x i64> @llvm.x86.sse4a.extrqi(<2 x i64> %a, i8 2, i8 0)
  %d = xor <2 x i64> %x, %y
  %r = extractelement <2 x i64> %d, i32 1
  ret i64 %r
}

define i32 @src_first_zero_byte_proven(<16 x i8> noundef %a) {
  %c = icmp eq <16 x i8> %a, zeroinitializer
  %bits = bitcast <16 x i1> %c to i16
  %n = call i16 @llvm.cttz.i16(i16 %bits, i1 false)
  %r = zext i16 %n to i32
  ret i32 %r
}
define i32 @tgt_first_zero_byte_proven(<16 x i8> noundef %a) {
  %r = call i32 @llvm.x86.sse42.pcmpistri128(<16 x i8> zeroinitializer, <16 x i8> %a, i8 8)
  ret i32 %r
}
