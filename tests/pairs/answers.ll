; An event's answer is keyed by its place, so all that it depends on must be compared there.

@g = global i32 0

declare ptr @malloc(i64)
declare void @free(ptr)
declare noalias ptr @pool_alloc(i64) nounwind willreturn allockind("alloc,uninitialized") allocsize(0) "alloc-family"="pool"
declare void @may_throw() memory(inaccessiblemem: readwrite)
declare void @pure_may_throw() memory(none)
declare void @spawn_reader(ptr readonly)
declare void @join()
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define void @src_heap_at_unwinding_memory(ptr %out) {
  %p = call ptr @malloc(i64 4)
  store ptr %p, ptr %out
  store i32 1, ptr %p
  call void @may_throw()
  store i32 2, ptr %p
  ret void
}
define void @tgt_heap_at_unwinding_memory(ptr %out) {
  %p = call ptr @malloc(i64 4)
  store ptr %p, ptr %out
  call void @may_throw()
  store i32 2, ptr %p
  ret void
}

define void @src_heap_at_pure_unwinding_memory(ptr %out) {
  %p = call ptr @malloc(i64 4)
  store ptr %p, ptr %out
  store i32 1, ptr %p
  call void @pure_may_throw()
  store i32 2, ptr %p
  ret void
}
define void @tgt_heap_at_pure_unwinding_memory(ptr %out) {
  %p = call ptr @malloc(i64 4)
  store ptr %p, ptr %out
  store i32 7, ptr %p
  call void @pure_may_throw()
  store i32 2, ptr %p
  ret void
}

define i64 @src_volatile_load_after_free_event(ptr %p) {
  %v = load volatile i64, ptr %p
  call void @free(ptr %p)
  ret i64 %v
}
define i64 @tgt_volatile_load_after_free_event(ptr %p) {
  call void @free(ptr %p)
  %v = load volatile i64, ptr %p
  ret i64 %v
}

define void @src_volatile_store_after_end_unknown() {
  %a = alloca i64
  call void @llvm.lifetime.start.p0(ptr %a)
  store volatile i64 0, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  ret void
}
define void @tgt_volatile_store_after_end_unknown() {
  %a = alloca i64
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  store volatile i64 0, ptr %a
  ret void
}

define i32 @src_relaxed_through_integer_unknown(i64 %i) {
  %p = inttoptr i64 %i to ptr
  %a = load atomic i32, ptr %p monotonic, align 4
  %b = load atomic i32, ptr %p monotonic, align 4
  ret i32 %b
}
define i32 @tgt_relaxed_through_integer_unknown(i64 %i) {
  %p = inttoptr i64 %i to ptr
  %a = load atomic i32, ptr %p monotonic, align 4
  %b = load atomic i32, ptr %p monotonic, align 4
  ret i32 %a
}

define void @src_new_write_to_escaped_slot_unknown(i1 noundef %c) {
  %p = alloca i32
  store i32 0, ptr %p
  call void @spawn_reader(ptr %p)
  br i1 %c, label %t, label %e
t:
  store i32 1, ptr %p
  br label %e
e:
  call void @join()
  ret void
}
define void @tgt_new_write_to_escaped_slot_unknown(i1 noundef %c) {
  %p = alloca i32
  store i32 0, ptr %p
  call void @spawn_reader(ptr %p)
  store i32 1, ptr %p
  br i1 %c, label %e, label %t
t:
  store i32 0, ptr %p
  br label %e
e:
  call void @join()
  ret void
}

define ptr @src_other_allocator_unknown() {
  %p = call ptr @pool_alloc(i64 8)
  ret ptr %p
}
define ptr @tgt_other_allocator_unknown() {
  %p = call ptr @malloc(i64 8)
  ret ptr %p
}

define i32 @src_store_before_free_dropped_proven(ptr %p, ptr %q) {
  store i32 1, ptr %p
  call void @free(ptr %p)
  %v = load volatile i32, ptr %q
  ret i32 %v
}
define i32 @tgt_store_before_free_dropped_proven(ptr %p, ptr %q) {
  call void @free(ptr %p)
  %v = load volatile i32, ptr %q, align 4
  ret i32 %v
}

define i64 @src_store_under_wider_load_dropped_proven(ptr %q) {
  store i32 1, ptr @g
  %v = load volatile i64, ptr %q, align 4
  store i32 2, ptr @g
  ret i64 %v
}
define i64 @tgt_store_under_wider_load_dropped_proven(ptr %q) {
  %v = load volatile i64, ptr %q, align 4
  store i32 2, ptr @g, align 4
  ret i64 %v
}

define i32 @src_volatile_field_split_off_unknown(i32 %x) {
  %a = alloca [2 x i32]
  %q = getelementptr inbounds i8, ptr %a, i64 4
  store volatile i32 %x, ptr %q
  %v = load volatile i32, ptr %q
  ret i32 %v
}
define i32 @tgt_volatile_field_split_off_unknown(i32 %x) {
  %a = alloca i32, align 4
  store volatile i32 %x, ptr %a, align 4
  %v = load volatile i32, ptr %a, align 4
  ret i32 %v
}

define i32 @src_volatile_load_retyped_unknown(float %x) {
  %a = alloca float
  %y = fmul float %x, 1.0
  store float %y, ptr %a
  %v = load volatile i32, ptr %a
  ret i32 %v
}
define i32 @tgt_volatile_load_retyped_unknown(float %x) {
  %a = alloca float, align 4
  store float %x, ptr %a, align 4
  %v = load volatile float, ptr %a, align 4
  %1 = bitcast float %v to i32
  ret i32 %1
}
