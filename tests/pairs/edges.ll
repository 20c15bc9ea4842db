; Corners of the Language Reference at which a reader can go wrong.

define i8 @src_hint_is_poison_proven(i8 %x) {
  ret i8 %x
}
define i8 @tgt_hint_is_poison_proven(i8 %x) {
  %r = call i8 @llvm.expect.i8(i8 %x, i8 poison) cold nounwind
  ret i8 %r
}

; In the order of control flow, the block `late` comes before the block `early`.
define i8 @src_numbers_follow_the_text_proven(i8 %x) {
entry:
  br label %late
early:
  add i8 %x, 1
  ret i8 %0
late:
  add i8 %x, 2
  call void @llvm.donothing()
  tail call i8 @llvm.ctpop.i8(i8 %1)
  br label %3
  mul i8 %2, 0
  br label %early
}
define i8 @tgt_numbers_follow_the_text_proven(i8 %x) {
  %r = add i8 %x, 1
  ret i8 %r
}

define i8 @src_blocks_without_labels_value(i1, i8) {
  br i1 %0, label %3, label %5
  sub i8 0, %1
  br label %5
  phi i8 [ %1, %2 ], [ %4, %3 ]
  ret i8 %6
}
define i8 @tgt_blocks_without_labels_value(i1 %c, i8 %x) {
  ret i8 %x
}

define i8 @src_quoted_number_is_a_name_proven(i8 %x) {
entry:
  %"0" = add i8 %x, 1
  add i8 %x, 0
  ret i8 %0
}
define i8 @tgt_quoted_number_is_a_name_proven(i8 %x) {
  ret i8 %x
}

define i8 @src_noundef_only_on_loads_unknown(i8 %x) {
  %r = add i8 %x, 0, !noundef !{}
  ret i8 %r
}
define noundef i8 @tgt_noundef_only_on_loads_unknown(i8 %x) {
  ret i8 %x
}

define i8 @src_range_written_out_proven(ptr %p) {
  %r = load i8, ptr %p,
    !range !{i8 0, i8 4}
  ret i8 %r
}
define i8 @tgt_range_written_out_proven(ptr %p) {
  %x = load i8, ptr %p
  %r = and i8 %x, 3
  ret i8 %r
}

define i8 @src_group_with_leading_zero_undefined_behaviour(i8 %x) {
  ret i8 %x
}
define i8 @tgt_group_with_leading_zero_undefined_behaviour(i8 %x) #01 {
  ret i8 %x
}

define i1 @src_group_overrides_proven(float %x) "denormal-fp-math"="ieee" #2 "denormal-fp-math"="ieee" {
  %r = fcmp oeq float %x, 0.0
  ret i1 %r
}
define i1 @tgt_group_overrides_proven(float %x) {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 240)
  ret i1 %r
}

define i8 @src_spaced_memory_undefined_behaviour(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_spaced_memory_undefined_behaviour(ptr %p) memory(argmem : none, inaccessiblemem : readwrite) {
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @src_unknown_attribute_unsupported(i8 %x) {
  ret i8 %x
}
define i8 @tgt_unknown_attribute_unsupported(i8 %x) "not-in-llvm" {
  ret i8 %x
}

define i8 @src_unknown_parameter_attribute_unsupported(i8 %x) {
  ret i8 %x
}
define i8 @tgt_unknown_parameter_attribute_unsupported(i8 "not-in-llvm" %x) {
  ret i8 %x
}

define i8 @src_demands_change_no_result_proven(i8 %x) {
  ret i8 %x
}
define i8 @tgt_demands_change_no_result_proven(i8 %x) sspreq "split-stack" "use-soft-float"="true" section "s" {
  ret i8 %x
}

define i8 @src_bundle_on_another_call_unsupported(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x) [ "noundef"(i8 %x) ]
  ret i8 %r
}
define noundef i8 @tgt_bundle_on_another_call_unsupported(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}

define i64 @src_capture_by_an_intrinsic_unsupported(ptr %p) {
  %q = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -4)
  %r = ptrtoint ptr %q to i64
  ret i64 %r
}
define i64 @tgt_capture_by_an_intrinsic_unsupported(ptr %p) {
  %q = call ptr @llvm.ptrmask.p0.i64(ptr captures(none) %p, i64 -4)
  %r = ptrtoint ptr %q to i64
  ret i64 %r
}

define i1 @src_object_at_null_value(ptr %p) null_pointer_is_valid {
  %q = getelementptr inbounds i8, ptr %p, i64 1
  %r = icmp eq ptr %q, null
  %s = icmp eq ptr %p, null
  %t = or i1 %r, %s
  ret i1 %t
}
define i1 @tgt_object_at_null_value(ptr %p) null_pointer_is_valid {
  ret i1 false
}

define i8 @src_null_made_invalid_undefined_behaviour(ptr %p) null_pointer_is_valid {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_null_made_invalid_undefined_behaviour(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}

define i64 @src_lanes_are_packed_proven(ptr %p, i64 %i) {
  %q = getelementptr <4 x i24>, ptr %p, i64 1, i64 %i
  %r = ptrtoint ptr %q to i64
  ret i64 %r
}
define i64 @tgt_lanes_are_packed_proven(ptr %p, i64 %i) {
  %s = getelementptr i8, ptr %p, i64 16
  %q = getelementptr [3 x i8], ptr %s, i64 %i
  %r = ptrtoint ptr %q to i64
  ret i64 %r
}

define i64 @src_lane_of_bits_unsupported(ptr %p) {
  %q = getelementptr <8 x i1>, ptr %p, i64 0, i64 1
  %r = ptrtoint ptr %q to i64
  ret i64 %r
}
define i64 @tgt_lane_of_bits_unsupported(ptr %p) {
  ret i64 0
}

; An index that is not zero needs a base in bounds, even if it moves nothing.
define i64 @src_empty_step_poison(ptr %p) {
  %r = ptrtoint ptr %p to i64
  ret i64 %r
}
define i64 @tgt_empty_step_poison(ptr %p) {
  %q = getelementptr inbounds {}, ptr %p, i64 1
  %r = ptrtoint ptr %q to i64
  ret i64 %r
}

define i1 @src_objects_are_at_most_half_of_memory_proven(ptr addrspace(3) %p, i32 %a, i32 %b) {
  %x = getelementptr inbounds i8, ptr addrspace(3) %p, i32 %a
  %y = getelementptr inbounds i8, ptr addrspace(3) %p, i32 %b
  %i = ptrtoint ptr addrspace(3) %x to i32
  %j = ptrtoint ptr addrspace(3) %y to i32
  %d = sub i32 %i, %j
  %r = icmp eq i32 %d, -2147483648
  ret i1 %r
}
define i1 @tgt_objects_are_at_most_half_of_memory_proven(ptr addrspace(3) %p, i32 %a, i32 %b) {
  ret i1 false
}

define i1 @src_objects_may_be_almost_half_of_memory_value(ptr addrspace(3) %p, i32 %a, i32 %b) {
  %x = getelementptr inbounds i8, ptr addrspace(3) %p, i32 %a
  %y = getelementptr inbounds i8, ptr addrspace(3) %p, i32 %b
  %i = ptrtoint ptr addrspace(3) %x to i32
  %j = ptrtoint ptr addrspace(3) %y to i32
  %d = sub i32 %i, %j
  %r = icmp sge i32 %d, 2147483647
  %s = icmp eq i32 %d, -2147483648
  %t = or i1 %r, %s
  ret i1 %t
}
define i1 @tgt_objects_may_be_almost_half_of_memory_value(ptr addrspace(3) %p, i32 %a, i32 %b) {
  ret i1 false
}

define float @src_one_infinite_lane_poison(<1 x float> %v) {
  %r = call nnan float @llvm.vector.reduce.fminimum.v1f32(<1 x float> %v)
  ret float %r
}
define float @tgt_one_infinite_lane_poison(<1 x float> %v) {
  %r = call nnan ninf float @llvm.vector.reduce.fminimum.v1f32(<1 x float> %v)
  ret float %r
}

define i32 @src_id_denied_unsupported() {
  %r = call i32 @llvm.amdgcn.workitem.id.y()
  ret i32 %r
}
define i32 @tgt_id_denied_unsupported() "amdgpu-no-workitem-id-y" {
  %r = call i32 @llvm.amdgcn.workitem.id.y()
  ret i32 %r
}

define i32 @src_id_bounded_unknown() "amdgpu-flat-work-group-size"="1,256" {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %r = and i32 %i, 255
  ret i32 %r
}
define i32 @tgt_id_bounded_unknown() "amdgpu-flat-work-group-size"="1,256" {
  %r = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %r
}

define i32 @src_bound_invented_unsupported() {
  %r = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %r
}
define i32 @tgt_bound_invented_unsupported() !reqd_work_group_size !{i32 8, i32 1, i32 1} {
  %r = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %r
}

declare i8 @llvm.expect.i8(i8, i8) declare i8 @llvm.ctpop.i8(i8)
  nounwind
attributes #1 = { noreturn } attributes #2 = { "denormal-fp-math"="preserve-sign" }
