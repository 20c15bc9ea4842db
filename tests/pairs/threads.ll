; What other threads and callers may do at an event that promises little.

@g = global i64 0

declare void @use(ptr)
declare void @use_long(ptr dereferenceable(8))
declare void @take(...)
declare void @take_aligned(ptr byval([16 x i8]) align 16)
declare void @signal() nofree nounwind willreturn
declare void @quiet() nofree nosync nounwind willreturn
declare ptr @throwing_new(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="new"

define i8 @src_forwarded_over_release_unknown(ptr %p) {
  store i8 1, ptr %p
  fence release
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @tgt_forwarded_over_release_unknown(ptr %p) {
  store i8 1, ptr %p
  fence release
  ret i8 1
}

define i8 @src_sunk_below_acquire_unknown(ptr %p) {
  %v = load i8, ptr %p
  fence acquire
  ret i8 %v
}

define i8 @tgt_sunk_below_acquire_unknown(ptr %p) {
  fence acquire
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @src_wrong_beside_a_fence_value(ptr %p) {
  store i8 1, ptr %p
  fence release
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @tgt_wrong_beside_a_fence_value(ptr %p) {
  store i8 1, ptr %p
  fence release
  ret i8 2
}

define void @src_touched_after_release_unknown(ptr %p) {
  %v = load i8, ptr %p
  fence release
  ret void
}

define void @tgt_touched_after_release_unknown(ptr %p) {
  fence release
  %v = load i8, ptr %p
  ret void
}

define void @src_touched_after_signal_unknown(ptr %p) {
  %v = load i8, ptr %p
  call void @signal()
  ret void
}

define void @tgt_touched_after_signal_unknown(ptr %p) {
  call void @signal()
  %v = load i8, ptr %p
  ret void
}

define void @src_touched_after_quiet_call_proven(ptr %p) {
  %v = load i8, ptr %p
  call void @quiet()
  ret void
}

define void @tgt_touched_after_quiet_call_proven(ptr %p) {
  call void @quiet()
  %v = load i8, ptr %p
  ret void
}

define void @src_argument_made_writable_unknown() {
  call void @use(ptr dereferenceable(8) @g)
  ret void
}

define void @tgt_argument_made_writable_unknown() {
  call void @use(ptr writable dereferenceable(8) @g)
  ret void
}

define void @src_copy_of_another_type_unknown(ptr %p) {
  call void (...) @take(ptr byval(<4 x i32>) %p)
  ret void
}

define void @tgt_copy_of_another_type_unknown(ptr %p) {
  call void (...) @take(ptr byval([16 x i8]) %p)
  ret void
}

define void @src_aligned_copy_of_another_type_proven(ptr %p) {
  call void (...) @take(ptr byval(<4 x i32>) align 16 %p)
  ret void
}

define void @tgt_aligned_copy_of_another_type_proven(ptr %p) {
  call void (...) @take(ptr byval([16 x i8]) align 16 %p)
  ret void
}

define ptr @src_allocator_may_unwind_unknown() {
  %a = call ptr @throwing_new(i64 8)
  ret ptr %a
}

define ptr @tgt_allocator_may_unwind_unknown() nounwind {
  %a = call ptr @throwing_new(i64 8)
  ret ptr %a
}

define void @src_writable_apart_from_its_size_unknown() {
  call void @use_long(ptr @g)
  ret void
}

define void @tgt_writable_apart_from_its_size_unknown() {
  call void @use_long(ptr writable @g)
  ret void
}

define void @src_copy_less_aligned_than_declared_unknown(ptr %p) {
  call void @take_aligned(ptr byval([16 x i8]) align 16 %p)
  ret void
}

define void @tgt_copy_less_aligned_than_declared_unknown(ptr %p) {
  call void @take_aligned(ptr byval([16 x i8]) align 8 %p)
  ret void
}
