// The intrinsics that `validate` reads and no rule selects. Each means what its instruction means.
truelow 1

op amdgcn.NAME(a: i32, b: i32, c: i32) -> i32 intrinsic INTRINSIC
    for (NAME, INTRINSIC) in (sad_u8, "llvm.amdgcn.sad.u8"), (sad_hi_u8, "llvm.amdgcn.sad.hi.u8"),
        (sad_u16, "llvm.amdgcn.sad.u16"), (msad_u8, "llvm.amdgcn.msad.u8"), (lerp_u8, "llvm.amdgcn.lerp")
    = v_{NAME}(a, b, c)

op amdgcn.{NAME}_f16(a: f16) -> f16 intrinsic "llvm.amdgcn.{NAME}.f16" for NAME in rcp, rsq, sqrt, sin, cos, fract
    = v_{NAME}_f16(a)

op amdgcn.frexp_mant_f16(a: f16) -> f16 intrinsic "llvm.amdgcn.frexp.mant.f16" = v_frexp_mant_f16(a)
op amdgcn.frexp_exp_f16(a: f16) -> i16 intrinsic "llvm.amdgcn.frexp.exp.i16.f16" = v_frexp_exp_i16_f16(a)
op amdgcn.class_f16(a: f16, classes: i32) -> i1 intrinsic "llvm.amdgcn.class.f16" = v_cmp_class_f16(a, classes)

op amdgcn.fmed3_f16(a: f16, b: f16, c: f16) -> f16 intrinsic "llvm.amdgcn.fmed3.f16"
    = if any(i1) then v_med3_f16(quiet_if_nan(a), quiet_if_nan(b), quiet_if_nan(c)) else v_med3_f16(a, b, c)

op amdgcn.div_fixup_f16(q: f16, denominator: f16, numerator: f16) -> f16 intrinsic "llvm.amdgcn.div.fixup.f16"
    = v_div_fixup_f16(q, denominator, numerator)

op amdgcn.cvt_pk_u8_f32(a: f32, place: i32, old: i32) -> i32 intrinsic "llvm.amdgcn.cvt.pk.u8.f32"
    = v_cvt_pk_u8_f32(a, place, old)

op amdgcn.truncated_half(a: f32) -> f16 = float(truncated_half(a), f16)
op amdgcn.clamped_{S}16(a: i32) -> i16 for S in u, i = v_cvt_pk_{S}16_{S}32(a, a)[0..16]

vector "llvm.amdgcn.cvt.pkrtz"(low: f32, high: f32) -> f16[2]
    = if lane == 0 then amdgcn.truncated_half(low) else amdgcn.truncated_half(high)

vector "llvm.amdgcn.cvt.pk.{S}16"(low: i32, high: i32) -> i16[2] for S in u, i
    = if lane == 0 then amdgcn.clamped_{S}16(low) else amdgcn.clamped_{S}16(high)

/// The number of a work-item's lane in its wave.
opaque launch_work_item_lane() -> lane: i32
    witness first = 0
    ensures lane <u 64

fn lanes_below() = ((1: i64) << zero_extend(launch_work_item_lane(), i64)) - 1

op amdgcn.mbcnt_{HALF}(lanes: i32, addend: i32) -> i32 intrinsic "llvm.amdgcn.mbcnt.{HALF}"
    for (HALF, LOW, END) in (lo, 0, 32), (hi, 32, 64)
    = v_bcnt_u32_b32(lanes & lanes_below()[LOW..END], addend)
