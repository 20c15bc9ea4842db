; Branches, loops and calls. Each kernel takes 4096 bytes of input and of output, and runs as 2 blocks of 64 threads.
target triple = "nvptx64-nvidia-cuda"

define internal i64 @own() {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %first = shl i32 %block, 6
  %index = or disjoint i32 %first, %thread
  %wide = zext i32 %index to i64
  %offset = mul nuw i64 %wide, 32
  ret i64 %offset
}

; Two phis trade values, and the old value of one is used after the loop.
define ptx_kernel void @swap_and_lost_copy(ptr %in, ptr %out) {
entry:
  %own = call i64 @own()
  %from = getelementptr i8, ptr %in, i64 %own
  %to = getelementptr i8, ptr %out, i64 %own
  %start = load i32, ptr %from
  %rounds = and i32 %start, 7
  br label %loop
loop:
  %a = phi i32 [ %start, %entry ], [ %b, %loop ]
  %b = phi i32 [ 77, %entry ], [ %a, %loop ]
  %odd = phi i1 [ false, %entry ], [ %even, %loop ]
  %pair = phi <2 x half> [ <half 1.0, half 2.0>, %entry ], [ %twice, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %even = xor i1 %odd, true
  %twice = fadd <2 x half> %pair, %pair
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %rounds
  br i1 %more, label %loop, label %done
done:
  %r0 = insertvalue { i32, i32, <2 x half>, i8 } poison, i32 %a, 0
  %r1 = insertvalue { i32, i32, <2 x half>, i8 } %r0, i32 %i, 1
  %r2 = insertvalue { i32, i32, <2 x half>, i8 } %r1, <2 x half> %pair, 2
  %byte = sext i1 %odd to i8
  %r3 = insertvalue { i32, i32, <2 x half>, i8 } %r2, i8 %byte, 3
  store { i32, i32, <2 x half>, i8 } %r3, ptr %to
  ret void
}

define ptx_kernel void @switch_by_table(ptr %in, ptr %out) {
entry:
  %own = call i64 @own()
  %from = getelementptr i8, ptr %in, i64 %own
  %to = getelementptr i8, ptr %out, i64 %own
  %word = load i32, ptr %from
  %index = trunc i32 %word to i4
  switch i4 %index, label %end [ i4 4, label %twice  i4 5, label %half  i4 6, label %twice  i4 -8, label %half
                                 i4 -1, label %none ]
twice:
  %doubled = shl i32 %word, 1
  br label %end
half:
  %halved = lshr i32 %word, 1
  br label %end
none:
  ret void
end:
  %result = phi i32 [ 7, %entry ], [ %doubled, %twice ], [ %halved, %half ]
  store i32 %result, ptr %to
  ret void
}

define ptx_kernel void @switch_on_a_byte(ptr %in, ptr %out) {
entry:
  %own = call i64 @own()
  %from = getelementptr i8, ptr %in, i64 %own
  %to = getelementptr i8, ptr %out, i64 %own
  %word = load i32, ptr %from
  %high = or i32 %word, 248
  %byte = trunc i32 %high to i8
  switch i8 %byte, label %other [ i8 -1, label %end  i8 -2, label %end  i8 -3, label %store  i8 7, label %never ]
store:
  store i16 9, ptr %to
  ret void
other:
  %third = udiv i32 %word, 3
  br label %end
never:
  unreachable
end:
  %result = phi i32 [ 5, %entry ], [ 5, %entry ], [ %third, %other ]
  store i32 %result, ptr %to
  ret void
}

define i32 @fibonacci(i32 %n) {
  %slot = alloca i32
  store volatile i32 %n, ptr %slot
  %small = icmp ult i32 %n, 2
  br i1 %small, label %leaf, label %inner
leaf:
  ret i32 %n
inner:
  %less = sub i32 %n, 1
  %a = call i32 @fibonacci(i32 %less)
  %again = load volatile i32, ptr %slot
  %least = sub i32 %again, 2
  %b = call i32 @fibonacci(i32 %least)
  %sum = add i32 %a, %b
  ret i32 %sum
}

define ptx_kernel void @recursion(ptr %in, ptr %out) {
  %own = call i64 @own()
  %to = getelementptr i8, ptr %out, i64 %own
  %n = trunc i64 %own to i32
  %small = urem i32 %n, 7
  %result = call i32 @fibonacci(i32 %small)
  store i32 %result, ptr %to
  ret void
}

%record = type { i8, [3 x i32], double }

define ptx_kernel void @parameters(ptr %in, ptr %out) {
  %own = call i64 @own()
  %from = getelementptr i8, ptr %in, i64 %own
  %to = getelementptr i8, ptr %out, i64 %own
  %lanes = load <3 x i16>, ptr %from
  %byte = load i8, ptr %from
  %flag = trunc i8 %byte to i1
  %all = call { i8, <3 x i16>, i32 } @"mixed up"(i8 signext %byte, i1 zeroext %flag, <3 x i16> %lanes, half 2.0,
                                                 ptr byval(%record) align 8 %from)
  store { i8, <3 x i16>, i32 } %all, ptr %to
  %narrow = call signext i16 @narrow(i64 %own)
  %wide = sext i16 %narrow to i32
  %last = getelementptr i8, ptr %to, i64 28
  store i32 %wide, ptr %last
  ret void
}

; It changes its copy of the record, which the caller must not see.
define internal { i8, <3 x i16>, i32 } @"mixed up"(i8 signext %a, i1 zeroext %b, <3 x i16> %c, half %d,
                                                  ptr byval(%record) align 8 %e) {
  %index = zext i1 %b to i64
  %field = getelementptr %record, ptr %e, i64 0, i32 1, i64 %index
  %old = load i32, ptr %field
  store i32 0, ptr %field
  %two = fptosi half %d to i8
  %x = sdiv i8 %a, %two
  %y = mul <3 x i16> %c, <i16 3, i16 5, i16 7>
  %r0 = insertvalue { i8, <3 x i16>, i32 } poison, i8 %x, 0
  %r1 = insertvalue { i8, <3 x i16>, i32 } %r0, <3 x i16> %y, 1
  %r2 = insertvalue { i8, <3 x i16>, i32 } %r1, i32 %old, 2
  ret { i8, <3 x i16>, i32 } %r2
}

define signext i16 @narrow(i64 %a) {
  %scaled = mul i64 %a, 1001
  %low = trunc i64 %scaled to i16
  ret i16 %low
}

; The loop has two ways in.
define ptx_kernel void @irreducible(ptr %in, ptr %out) {
entry:
  %own = call i64 @own()
  %from = getelementptr i8, ptr %in, i64 %own
  %to = getelementptr i8, ptr %out, i64 %own
  %start = load i64, ptr %from
  %negative = icmp slt i64 %start, 0
  br i1 %negative, label %left, label %right
left:
  %l = phi i64 [ %start, %entry ], [ %r.next, %right ]
  %l.next = lshr i64 %l, 7
  br label %right
right:
  %r = phi i64 [ %start, %entry ], [ %l.next, %left ]
  %r.next = udiv i64 %r, 11
  %large = icmp ugt i64 %r.next, 100000
  br i1 %large, label %left, label %done
done:
  store i64 %r, ptr %to
  ret void
}
