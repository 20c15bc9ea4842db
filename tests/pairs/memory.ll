; Each name ends in its verdict: `proven`, `unknown`, `unsupported`, or what a counterexample must show to differ.

define i32 @src_forwarded_proven(ptr %p, i32 %v) {
  store i32 %v, ptr %p
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_forwarded_proven(ptr %p, i32 %v) {
  store i32 %v, ptr %p
  ret i32 %v
}

define i8 @src_forwarded_past_an_alias_value(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_forwarded_past_an_alias_value(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

define void @src_store_split_proven(ptr nocapture noundef writeonly %p, i16 %v) {
  store i16 %v, ptr %p
  ret void
}
define void @tgt_store_split_proven(ptr nocapture noundef writeonly %p, i16 %v) {
  %low = trunc i16 %v to i8
  %s = lshr i16 %v, 8
  %high = trunc i16 %s to i8
  %q = getelementptr inbounds i8, ptr %p, i64 1
  store i8 %high, ptr %q
  store i8 %low, ptr %p
  ret void
}

define void @src_store_dropped_memory(i8* %p) {
  store i8 1, i8* %p
  ret void
}
define void @tgt_store_dropped_memory(i8* %p) {
  ret void
}

define i32 @src_alignment_raised_undefined_behaviour(ptr %p) {
  %r = load i32, ptr %p, align 1
  ret i32 %r
}
define i32 @tgt_alignment_raised_undefined_behaviour(ptr %p) {
  %r = load i32, ptr %p, align 4
  ret i32 %r
}

define i8 @src_inbounds_invented_undefined_behaviour(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 9
  %r = load i8, ptr %q
  ret i8 %r
}
define i8 @tgt_inbounds_invented_undefined_behaviour(ptr %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 9
  %r = load i8, ptr %q
  ret i8 %r
}

; The bytes end up right, but another thread may own the neighbour.
define void @src_neighbour_written_back_footprint(ptr addrspace(1) %p, i8 %v) {
  %whole = load i16, ptr addrspace(1) %p, align 1
  store i8 %v, ptr addrspace(1) %p
  ret void
}
define void @tgt_neighbour_written_back_footprint(ptr addrspace(1) %p, i8 %v) {
  %q = getelementptr i8, ptr addrspace(1) %p, i32 1
  %n = load i8, ptr addrspace(1) %q
  store i8 %n, ptr addrspace(1) %q
  store i8 %v, ptr addrspace(1) %p
  ret void
}

define void @src_private_neighbour_written_back_proven(ptr addrspace(5) align 4 %p, i8 %v) {
  store i8 %v, ptr addrspace(5) %p
  ret void
}
define void @tgt_private_neighbour_written_back_proven(ptr addrspace(5) align 4 %p, i8 %v) {
  %q = getelementptr i8, ptr addrspace(5) %p, i32 1
  %n = load i8, ptr addrspace(5) %q
  store i8 %n, ptr addrspace(5) %q
  store i8 %v, ptr addrspace(5) %p
  ret void
}

define void @src_store_made_unconditional_footprint(ptr %p, i1 noundef %c) {
  %old = load i8, ptr %p
  br i1 %c, label %a, label %b
a:
  store i8 1, ptr %p
  br label %b
b:
  ret void
}
define void @tgt_store_made_unconditional_footprint(ptr %p, i1 noundef %c) {
  %old = load i8, ptr %p
  %new = select i1 %c, i8 1, i8 %old
  store i8 %new, ptr %p
  ret void
}

define i8 @src_pointer_selected_proven(ptr %p, ptr %q, i1 noundef %c) {
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %r = select i1 %c, i8 %a, i8 %b
  ret i8 %r
}
define i8 @tgt_pointer_selected_proven(ptr %p, ptr %q, i1 noundef %c) {
  %s = select i1 %c, ptr %p, ptr %q
  %r = load i8, ptr %s
  ret i8 %r
}

define void @src_readonly_broken_undefined_behaviour(ptr %p) {
  store i8 1, ptr %p
  ret void
}
define void @tgt_readonly_broken_undefined_behaviour(ptr readonly %p) {
  store i8 1, ptr %p
  ret void
}

define i8 @src_volatile_event(ptr %p) {
  %r = load volatile i8, ptr %p
  ret i8 %r
}
define i8 @tgt_volatile_event(ptr %p) {
  ret i8 0
}

define void @src_aggregate_proven(ptr %p) {
  store { i16, [2 x i8] } { i16 1, [2 x i8] c"\02\03" }, ptr %p, align 4
  ret void
}
define void @tgt_aggregate_proven(ptr %p) {
  store i32 50462721, ptr %p
  ret void
}

define i1 @src_no_object_at_null_proven(ptr %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 1
  %a = ptrtoint ptr %q to i64
  %r = icmp eq i64 %a, 1
  ret i1 %r
}
define i1 @tgt_no_object_at_null_proven(ptr %p) {
  ret i1 false
}

define i8 @src_masked_pointer_proven(ptr align 4 %p) {
  %q = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -4)
  %r = load i8, ptr %q
  ret i8 %r
}
define i8 @tgt_masked_pointer_proven(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}

; Addresses that reach one byte by different sums of offsets.
define void @src_split_store_proven(ptr %p, <2 x i32> %v) {
  store <2 x i32> %v, ptr %p, align 4
  ret void
}
define void @tgt_split_store_proven(ptr %p, <2 x i32> %v) {
  %low = extractelement <2 x i32> %v, i32 0
  %high = extractelement <2 x i32> %v, i32 1
  %far = getelementptr i8, ptr %p, i64 12
  %next = getelementptr i8, ptr %far, i64 -8
  store i32 %high, ptr %next
  store i32 %low, ptr %p
  ret void
}

define void @src_split_store_overlaps_memory(ptr %p, <2 x i32> %v) {
  store <2 x i32> %v, ptr %p, align 4
  ret void
}
define void @tgt_split_store_overlaps_memory(ptr %p, <2 x i32> %v) {
  %low = extractelement <2 x i32> %v, i32 0
  %high = extractelement <2 x i32> %v, i32 1
  %far = getelementptr i8, ptr %p, i64 12
  %next = getelementptr i8, ptr %far, i64 -9
  store i32 %high, ptr %next, align 1
  store i32 %low, ptr %p
  ret void
}
