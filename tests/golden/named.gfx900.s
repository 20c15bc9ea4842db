; Compiled by truelow for gfx900.

	.text
	.globl ceil
	.p2align 2
	.type ceil,@function
ceil:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_ceil_f64_e32 v[0:1], v[0:1]                            ; round_to_integer
	s_setpc_b64 s[30:31]
	.size ceil, .-ceil

	.text
	.globl rint
	.p2align 2
	.type rint,@function
rint:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_rndne_f64_e32 v[0:1], v[0:1]                           ; round_to_integer
	s_setpc_b64 s[30:31]
	.size rint, .-rint

	.text
	.globl u64_to_f32
	.p2align 2
	.type u64_to_f32,@function
u64_to_f32:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_ffbh_u32_e32 v2, v1                                    ; count_zeros
	v_min_u32_e32 v2, 32, v2                                 ; count_zeros
	v_lshlrev_b64 v[0:1], v2, v[0:1]                         ; shift_i64_reversed
	v_min_u32_e32 v0, 1, v0                                  ; min_max
	v_or_b32_e32 v0, v1, v0                                  ; bitwise
	v_cvt_f32_u32_e32 v0, v0                                 ; int_to_fp_i32
	v_sub_u32_e32 v1, 32, v2                                 ; add_without_carry
	v_ldexp_f32 v0, v0, v1                                   ; fldexp
	s_setpc_b64 s[30:31]
	.size u64_to_f32, .-u64_to_f32

	.text
	.globl udiv24
	.p2align 2
	.type udiv24,@function
udiv24:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_and_b32_e32 v0, 0xffffff, v0                           ; bitwise
	v_cvt_f32_u32_e32 v2, v0                                 ; int_to_fp_i32
	v_and_b32_e32 v1, 0xffffff, v1                           ; bitwise
	v_cvt_f32_u32_e32 v3, v1                                 ; int_to_fp_i32
	v_rcp_f32_e32 v3, v3                                     ; approximate
	v_mul_f32_e32 v2, v2, v3                                 ; float_arithmetic
	v_cvt_u32_f32_e32 v2, v2                                 ; fp_to_int_i32
	v_mul_lo_u32 v4, v2, v1                                  ; mul_i32
	v_sub_u32_e32 v4, v0, v4                                 ; add_without_carry
	v_cvt_f32_i32_e32 v4, v4                                 ; int_to_fp_i32
	v_mul_f32_e32 v3, v4, v3                                 ; float_arithmetic
	v_cvt_i32_f32_e32 v3, v3                                 ; fp_to_int_i32
	v_add_u32_e32 v2, v2, v3                                 ; add_without_carry
	v_mul_lo_u32 v3, v2, v1                                  ; mul_i32
	v_sub_u32_e32 v0, v0, v3                                 ; add_without_carry
	v_cmp_ge_i32_e32 vcc, v0, v1                             ; icmp
	v_cndmask_b32_e64 v1, 0, 1, vcc                          ; extend_i1
	v_cmp_gt_i32_e32 vcc, 0, v0                              ; icmp_with_constant
	v_cndmask_b32_e64 v0, v1, -1, vcc                        ; select_word
	v_add_u32_e32 v0, v2, v0                                 ; add_without_carry
	s_setpc_b64 s[30:31]
	.size udiv24, .-udiv24

	.text
	.globl sdiv16
	.p2align 2
	.type sdiv16,@function
sdiv16:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_cvt_f32_i32_e32 v2, v0                                 ; int_to_fp_i32
	v_cvt_f32_i32_e32 v3, v1                                 ; int_to_fp_i32
	v_rcp_f32_e32 v4, v3                                     ; approximate
	v_mul_f32_e32 v4, v2, v4                                 ; float_arithmetic
	v_trunc_f32_e32 v4, v4                                   ; round_to_integer
	v_cvt_i32_f32_e32 v5, v4                                 ; fp_to_int_i32
	v_xor_b32_e32 v0, v0, v1                                 ; bitwise
	v_ashrrev_i32_e32 v0, 31, v0                             ; shift_right
	v_or_b32_e32 v0, 1, v0                                   ; bitwise
	v_fma_f32 v1, -v4, v3, v2                                ; fma
	v_cmp_ge_f32_e64 vcc, |v1|, |v3|                         ; fcmp
	v_cndmask_b32_e32 v0, 0, v0, vcc                         ; select_word
	v_add_u32_e32 v0, v5, v0                                 ; add_without_carry
	v_bfe_i32 v0, v0, 0, 16                                  ; sext_word
	s_setpc_b64 s[30:31]
	.size sdiv16, .-sdiv16

	.text
	.globl udivrem
	.p2align 2
	.type udivrem,@function
udivrem:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_cvt_f32_u32_e32 v2, v1                                 ; int_to_fp_i32
	v_rcp_f32_e32 v2, v2                                     ; approximate
	v_mul_f32_e32 v2, 0x4f7ffffc, v2                         ; float_arithmetic
	v_cvt_u32_f32_e32 v2, v2                                 ; fp_to_int_i32
	v_sub_u32_e32 v3, 0, v1                                  ; add_without_carry
	v_mul_lo_u32 v3, v3, v2                                  ; mul_i32
	v_mul_hi_u32 v3, v2, v3                                  ; mul_i32
	v_add_u32_e32 v2, v2, v3                                 ; add_without_carry
	v_mul_hi_u32 v2, v0, v2                                  ; mul_i32
	v_mul_lo_u32 v3, v2, v1                                  ; mul_i32
	v_sub_u32_e32 v0, v0, v3                                 ; add_without_carry
	v_cmp_ge_u32_e32 vcc, v0, v1                             ; icmp
	v_addc_co_u32_e64 v2, s[4:5], v2, 0, vcc                 ; add_of_truth_value
	v_sub_u32_e32 v3, v0, v1                                 ; add_without_carry
	v_cndmask_b32_e32 v3, v0, v3, vcc                        ; select_word
	v_cmp_ge_u32_e32 vcc, v3, v1                             ; icmp
	v_addc_co_u32_e64 v0, s[4:5], v2, 0, vcc                 ; add_of_truth_value
	v_sub_u32_e32 v1, v3, v1                                 ; add_without_carry
	v_cndmask_b32_e32 v1, v3, v1, vcc                        ; select_word
	s_setpc_b64 s[30:31]
	.size udivrem, .-udivrem

	.text
	.globl ubfe_of_sign_bits
	.p2align 2
	.type ubfe_of_sign_bits,@function
ubfe_of_sign_bits:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_ashrrev_i32_e32 v0, 24, v0                             ; shift_right
	v_and_b32_e32 v0, 0xff, v0                               ; bitwise
	s_setpc_b64 s[30:31]
	.size ubfe_of_sign_bits, .-ubfe_of_sign_bits

	.text
	.globl store_byte
	.p2align 2
	.type store_byte,@function
store_byte:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	buffer_store_byte v1, v0, s[0:3], 0 offen                ; store_byte_or_short
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
	.size store_byte, .-store_byte
