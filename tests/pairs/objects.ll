; Each name ends in its verdict: `proven`, `unknown`, `unsupported`, or what a counterexample must show to differ.

@counter = global i32 0
@slot = global ptr null
@table = constant [4 x i8] c"\01\02\04\08"
@replaceable = weak constant i8 1

declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare void @free(ptr)

define i32 @src_promoted_proven(i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %r = load i32, ptr %a
  ret i32 %r
}
define i32 @tgt_promoted_proven(i32 %x) {
  ret i32 %x
}

define i8 @src_uninitialised_is_no_poison() {
  %a = alloca i8
  %r = load i8, ptr %a
  ret i8 %r
}
define i8 @tgt_uninitialised_is_no_poison() {
  ret i8 poison
}

define i8 @src_slot_too_small_undefined_behaviour() {
  %a = alloca i16
  store i16 1, ptr %a
  ret i8 0
}
define i8 @tgt_slot_too_small_undefined_behaviour() {
  %a = alloca i8, align 2
  store i16 1, ptr %a
  ret i8 0
}

define void @src_store_after_lifetime_undefined_behaviour() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 1, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  ret void
}
define void @tgt_store_after_lifetime_undefined_behaviour() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  store i8 1, ptr %a
  ret void
}

define i1 @src_slots_lie_apart_proven() {
  %a = alloca i8
  %b = alloca i8
  %r = icmp eq ptr %a, %b
  ret i1 %r
}
define i1 @tgt_slots_lie_apart_proven() {
  ret i1 false
}

define i1 @src_slots_may_be_neighbours_value() {
  ret i1 false
}
define i1 @tgt_slots_may_be_neighbours_value() {
  %a = alloca i8
  %b = alloca i8
  %end = getelementptr i8, ptr %a, i64 1
  %r = icmp eq ptr %end, %b
  ret i1 %r
}

; The source may have this address, so the pair is not wrong for certain; nor can it count on having it.
define i64 @src_address_guessed_unknown() {
  %a = alloca i8
  %r = ptrtoint ptr %a to i64
  ret i64 %r
}
define i64 @tgt_address_guessed_unknown() {
  ret i64 4096
}

define i8 @src_table_proven(i2 %i) {
  %wide = zext i2 %i to i64
  %p = getelementptr inbounds [4 x i8], ptr @table, i64 0, i64 %wide
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_table_proven(i2 %i) {
  %wide = zext i2 %i to i8
  %r = shl i8 1, %wide
  ret i8 %r
}

define i32 @src_variable_is_no_constant_value() {
  %r = load i32, ptr @counter
  ret i32 %r
}
define i32 @tgt_variable_is_no_constant_value() {
  ret i32 0
}

define i8 @src_weak_constant_value() {
  %r = load i8, ptr @replaceable
  ret i8 %r
}
define i8 @tgt_weak_constant_value() {
  ret i8 1
}

define i32 @src_argument_may_be_a_variable_value(ptr %p) {
  store i32 1, ptr @counter
  store i32 2, ptr %p
  %r = load i32, ptr @counter
  ret i32 %r
}
define i32 @tgt_argument_may_be_a_variable_value(ptr %p) {
  store i32 1, ptr @counter
  store i32 2, ptr %p
  ret i32 1
}

define ptr @src_pointer_through_memory_proven(ptr %p) {
  store ptr %p, ptr @slot
  %r = load ptr, ptr @slot
  ret ptr %r
}
define ptr @tgt_pointer_through_memory_proven(ptr %p) {
  store ptr %p, ptr @slot
  ret ptr %p
}

define ptr @src_equal_addresses_other_provenance_value(ptr %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  %r = select i1 %same, ptr %p, ptr %q
  ret ptr %r
}
define ptr @tgt_equal_addresses_other_provenance_value(ptr %p, ptr %q) {
  ret ptr %q
}

define void @src_provenance_lost_in_a_copy_unknown(ptr %p) {
  call void @llvm.memmove.p0.p0.i64(ptr @slot, ptr %p, i64 1, i1 false)
  ret void
}
define void @tgt_provenance_lost_in_a_copy_unknown(ptr %p) {
  %v = load i8, ptr %p
  store i8 %v, ptr @slot
  ret void
}

; The source must not be taken for undefined.
define i8 @src_pointer_from_integer_bytes_unknown(i64 %address) {
  %a = alloca i64, align 8
  store i64 %address, ptr %a
  %p = load ptr, ptr %a
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_pointer_from_integer_bytes_unknown(i64 %address) {
  ret i8 0
}

; Nor may its `undef` be taken for the parameter, whose return would be undefined.
define ptr @src_undef_is_based_on_nothing_undefined_behaviour(ptr captures(none) %p) {
  ret ptr undef
}
define ptr @tgt_undef_is_based_on_nothing_undefined_behaviour(ptr captures(none) %p) {
  unreachable
}

define void @src_capture_through_a_slot_unknown(ptr %p) {
  store ptr %p, ptr @slot
  ret void
}
define void @tgt_capture_through_a_slot_unknown(ptr captures(none) %p) {
  %a = alloca ptr
  store ptr %p, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr @slot, ptr %a, i64 8, i1 false)
  ret void
}

define <2 x float> @src_flag_invented_in_one_lane_unknown(<2 x float> %a) {
  %first = extractelement <2 x float> %a, i32 0
  %unused = fdiv arcp float %first, %first
  %r = fdiv <2 x float> %a, %a
  ret <2 x float> %r
}
define <2 x float> @tgt_flag_invented_in_one_lane_unknown(<2 x float> %a) {
  %r = fdiv arcp <2 x float> %a, %a
  ret <2 x float> %r
}

define ptr @src_round_trip_unknown(ptr %p) {
  %address = ptrtoint ptr %p to i64
  %r = inttoptr i64 %address to ptr
  ret ptr %r
}
define ptr @tgt_round_trip_unknown(ptr %p) {
  ret ptr %p
}

define void @src_fills_joined_proven(ptr %p, i64 %n) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 %n, i1 false)
  call void @llvm.memset.p0.i64(ptr %p, i8 2, i64 %n, i1 false)
  ret void
}
define void @tgt_fills_joined_proven(ptr %p, i64 %n) {
  call void @llvm.memset.p0.i64(ptr %p, i8 2, i64 %n, i1 false)
  ret void
}

define void @src_last_byte_of_a_long_fill_memory(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 100000, i1 false)
  ret void
}
define void @tgt_last_byte_of_a_long_fill_memory(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 99999, i1 false)
  ret void
}

define void @src_move_is_no_copy_undefined_behaviour(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}
define void @tgt_move_is_no_copy_undefined_behaviour(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}

; One choice must serve every byte: for each byte alone, there is one that leaves it as it was.
define void @src_choice_before_probe_memory() {
  %c = freeze i1 poison
  %i = zext i1 %c to i64
  %r = getelementptr i8, ptr @counter, i64 %i
  store i8 7, ptr %r
  ret void
}
define void @tgt_choice_before_probe_memory() {
  ret void
}

define void @src_padding_overwritten_memory(ptr %p, i8 %a, i32 %b) {
  %second = getelementptr i8, ptr %p, i64 4
  store i8 %a, ptr %p, align 4
  store i32 %b, ptr %second
  ret void
}
define void @tgt_padding_overwritten_memory(ptr %p, i8 %a, i32 %b) {
  %first = insertvalue {i8, i32} poison, i8 %a, 0
  %both = insertvalue {i8, i32} %first, i32 %b, 1
  store {i8, i32} %both, ptr %p
  ret void
}

define void @src_store_invented_footprint() {
  ret void
}
define void @tgt_store_invented_footprint() {
  %v = load i8, ptr @counter
  store i8 %v, ptr @counter
  ret void
}

define i8 @src_allocation_removed_proven(i8 %x) {
  %p = call ptr @malloc(i64 1)
  store i8 %x, ptr %p
  %r = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %r
}
define i8 @tgt_allocation_removed_proven(i8 %x) {
  ret i8 %x
}

define ptr @src_zeroes_lost_memory() {
  %p = call ptr @calloc(i64 1, i64 4)
  ret ptr %p
}
define ptr @tgt_zeroes_lost_memory() {
  %p = call ptr @malloc(i64 4)
  ret ptr %p
}

define i8 @src_use_after_free_undefined_behaviour(ptr %p) {
  %r = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %r
}
define i8 @tgt_use_after_free_undefined_behaviour(ptr %p) {
  call void @free(ptr %p)
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @src_noalias_used_proven(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_noalias_used_proven(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

define void @src_noalias_invented_undefined_behaviour(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret void
}
define void @tgt_noalias_invented_undefined_behaviour(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret void
}

define i32 @src_types_used_proven(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !0
  store float 2.0, ptr %q, !tbaa !1
  %r = load i32, ptr %p, !tbaa !0
  ret i32 %r
}
define i32 @tgt_types_used_proven(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !0
  store float 2.0, ptr %q, !tbaa !1
  ret i32 1
}

define i32 @src_char_aliases_all_value(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !0
  store i8 2, ptr %q, !tbaa !2
  %r = load i32, ptr %p, !tbaa !0
  ret i32 %r
}
define i32 @tgt_char_aliases_all_value(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !0
  store i8 2, ptr %q, !tbaa !2
  ret i32 1
}

; The caller may have stored a float there.
define i32 @src_type_invented_unknown(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_type_invented_unknown(ptr %p) {
  %r = load i32, ptr %p, !tbaa !0
  ret i32 %r
}

define i8 @src_speculated_proven(i1 %c, ptr dereferenceable(1) %p) {
  br i1 %c, label %read, label %end
read:
  %v = load i8, ptr %p
  ret i8 %v
end:
  ret i8 0
}
define i8 @tgt_speculated_proven(i1 %c, ptr dereferenceable(1) %p) {
  %v = load i8, ptr %p
  %r = select i1 %c, i8 %v, i8 0
  ret i8 %r
}

define void @src_initializes_kept_proven(ptr %p) {
  store i16 0, ptr %p
  ret void
}
define void @tgt_initializes_kept_proven(ptr initializes((0, 2)) %p) {
  store i16 0, ptr %p
  ret void
}

define void @src_initializes_too_much_unknown(ptr %p) {
  store i16 0, ptr %p
  ret void
}
define void @tgt_initializes_too_much_unknown(ptr initializes((0, 3)) %p) {
  store i16 0, ptr %p
  ret void
}

define void @src_capture_denied_unknown(ptr %p) {
  store ptr %p, ptr @slot
  ret void
}
define void @tgt_capture_denied_unknown(ptr captures(none) %p) {
  store ptr %p, ptr @slot
  ret void
}

; The argument may point to a constant.
define i8 @src_read_without_memory_unknown(ptr %p) memory(none) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_read_without_memory_unknown(ptr %p) memory(none) {
  unreachable
}

define void @src_copy_is_private_proven(ptr byval(i32) align 4 %p) {
  store i32 1, ptr %p
  ret void
}
define void @tgt_copy_is_private_proven(ptr byval(i32) align 4 %p) {
  ret void
}

; Each use of what is loaded may see other bits.
define i8 @src_uninitialised_used_twice_value() {
  ret i8 0
}
define i8 @tgt_uninitialised_used_twice_value() {
  %a = alloca i8
  %v = load i8, ptr %a
  %r = sub i8 %v, %v
  ret i8 %r
}

; No two frozen values cover all that `undef` may be.
define i8 @src_two_values_are_not_all_unknown() {
  %a = freeze i8 poison
  %b = freeze i8 poison
  %r = select i1 undef, i8 %a, i8 %b
  ret i8 %r
}
define i8 @tgt_two_values_are_not_all_unknown() {
  ret i8 undef
}

define i8 @src_cast_keeps_the_object_proven(ptr addrspace(1) %p) {
  %flat = addrspacecast ptr addrspace(1) %p to ptr
  store i8 1, ptr %flat
  %r = load i8, ptr %flat
  ret i8 %r
}
define i8 @tgt_cast_keeps_the_object_proven(ptr addrspace(1) %p) {
  %flat = addrspacecast ptr addrspace(1) %p to ptr
  store i8 1, ptr %flat
  ret i8 1
}

define float @src_contracted_proven(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %r = fadd contract float %product, %c
  ret float %r
}
define float @tgt_contracted_proven(float %a, float %b, float %c) {
  %r = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %r
}

define float @src_flag_invented_unknown(float %a, float %b) {
  %r = fdiv float %a, %b
  ret float %r
}
define float @tgt_flag_invented_unknown(float %a, float %b) {
  %r = fdiv arcp float %a, %b
  ret float %r
}

!0 = !{!3, !3, i64 0}
!1 = !{!4, !4, i64 0}
!2 = !{!5, !5, i64 0}
!3 = !{!"int", !5, i64 0}
!4 = !{!"float", !5, i64 0}
!5 = !{!"omnipotent char", !6, i64 0}
!6 = !{!"Simple C/C++ TBAA"}
