; Rewrites that only another thread, a callee or a caller could tell apart. Each name ends in its verdict, as in `events.ll`.

@own = internal global i32 0

declare void @free(ptr)
declare void @keep(ptr)
declare void @take(i8)
declare void @leaf() nocallback nosync
declare i32 @pure(i8) memory(none)

define i32 @src_atomic_load_kept_proven(ptr %p) {
  %a = load atomic i32, ptr %p monotonic, align 4
  ret i32 %a
}
define i32 @tgt_atomic_load_kept_proven(ptr %p) {
  %a = load atomic i32, ptr %p monotonic, align 4
  %b = add i32 %a, 0
  ret i32 %b
}

define i32 @src_atomic_load_repeated_plainly_unknown(ptr %p) {
  %a = load atomic i32, ptr %p monotonic, align 4
  ret i32 %a
}
define i32 @tgt_atomic_load_repeated_plainly_unknown(ptr %p) {
  %a = load atomic i32, ptr %p monotonic, align 4
  %b = load i32, ptr %p
  ret i32 %b
}

define void @src_atomic_store_repeated_plainly_unknown(ptr %p) {
  store atomic i32 1, ptr %p monotonic, align 4
  ret void
}
define void @tgt_atomic_store_repeated_plainly_unknown(ptr %p) {
  store atomic i32 1, ptr %p monotonic, align 4
  store i32 1, ptr %p
  ret void
}

define i32 @src_extension_changed_unknown(i8 %x) {
  %r = call i32 @pure(i8 signext %x)
  ret i32 %r
}
define i32 @tgt_extension_changed_unknown(i8 %x) {
  %r = call i32 @pure(i8 zeroext %x)
  ret i32 %r
}

define void @src_progress_promised_unknown(i8 %x) {
  %r = call i32 @pure(i8 %x)
  ret void
}
define void @tgt_progress_promised_unknown(i8 %x) {
  %r = call i32 @pure(i8 %x) mustprogress
  ret void
}

define void @src_type_added_unknown(ptr %p) {
  store i32 1, ptr %p
  ret void
}
define void @tgt_type_added_unknown(ptr %p) {
  store i32 1, ptr %p, !tbaa !2
  ret void
}

define void @src_nofree_added_unknown(ptr dereferenceable(4) %p) {
  call void @free(ptr %p)
  ret void
}
define void @tgt_nofree_added_unknown(ptr nofree dereferenceable(4) %p) {
  call void @free(ptr %p)
  ret void
}

define void @src_copy_less_aligned_unknown(ptr align 16 %p) {
  call void @keep(ptr byval(i32) align 16 %p)
  ret void
}
define void @tgt_copy_less_aligned_unknown(ptr align 16 %p) {
  call void @keep(ptr byval(i32) align 4 %p)
  ret void
}

define i32 @src_internal_variable_forwarded_unknown() {
  store i32 1, ptr @own
  call void @leaf()
  %r = load i32, ptr @own
  ret i32 %r
}
define i32 @tgt_internal_variable_forwarded_unknown() {
  store i32 1, ptr @own
  call void @leaf()
  ret i32 1
}

define void @src_other_argument_event(i8 %x) {
  call void @take(i8 %x)
  ret void
}
define void @tgt_other_argument_event(i8 %x) {
  call void @take(i8 0)
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0}
