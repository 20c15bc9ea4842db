; Recursion, arguments on the stack, narrow and packed values, a result in memory, launch values, and calls on which lanes part.
target triple = "amdgcn-amd-amdhsa"

define i32 @triangle(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %deeper
deeper:
  %less = sub i32 %n, 1
  %below = call i32 @v0(i32 %less)
  %sum = add i32 %below, %n
  br label %end
end:
  %result = phi i32 [ 0, %entry ], [ %sum, %deeper ]
  ret i32 %result
}

; Its name is that of a register.
define i32 @v0(i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %below = call i32 @triangle(i32 %n)
  %both = add i32 %id, %group
  %result = xor i32 %below, %both
  ret i32 %result
}

define void @fill(ptr addrspace(5) sret([2 x i32]) %out, [29 x i32] %many, i64 %split, i8 signext %small, <3 x i16> %lanes) {
  %last = extractvalue [29 x i32] %many, 28
  %wide = sext i8 %small to i64
  %sum = add i64 %split, %wide
  %lane = extractelement <3 x i16> %lanes, i32 2
  %mixed = call zeroext i16 @narrow(i16 %lane, i1 true, half 2.0)
  %word = zext i16 %mixed to i32
  %all = add i32 %word, %last
  %upper = lshr i64 %sum, 30
  %first = trunc i64 %upper to i32
  store i32 %first, ptr addrspace(5) %out
  %second = getelementptr i32, ptr addrspace(5) %out, i32 1
  store i32 %all, ptr addrspace(5) %second
  ret void
}

define zeroext i16 @narrow(i16 %a, i1 %is_scaled, half %factor) {
  %scale = fptoui half %factor to i16
  %scaled = mul i16 %a, %scale
  %result = select i1 %is_scaled, i16 %scaled, i16 %a
  ret i16 %result
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %rounds) {
entry:
  %cells = alloca [2 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %depth = and i32 %id, 3
  %is_odd = trunc i32 %id to i1
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %join ]
  %total = phi i32 [ %id, %entry ], [ %sum, %join ]
  br i1 %is_odd, label %odd, label %even
odd:
  %counted = call i32 @triangle(i32 %depth)
  br label %join
even:
  %many = insertvalue [29 x i32] zeroinitializer, i32 %total, 28
  %wide = zext i32 %id to i64
  %split = mul i64 %wide, 81985529216486895
  %short = trunc i32 %total to i16
  %lanes = insertelement <3 x i16> <i16 1, i16 2, i16 3>, i16 %short, i32 2
  call void @fill(ptr addrspace(5) sret([2 x i32]) %cells, [29 x i32] %many, i64 %split, i8 signext -7, <3 x i16> %lanes)
  %pair = load <2 x i32>, ptr addrspace(5) %cells, align 4
  %low = extractelement <2 x i32> %pair, i32 0
  %high = extractelement <2 x i32> %pair, i32 1
  %filled = xor i32 %low, %high
  br label %join
join:
  %found = phi i32 [ %counted, %odd ], [ %filled, %even ]
  %sum = add i32 %total, %found
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %end
end:
  %flag = select i1 %is_odd, i32 %rounds, i32 %total
  %first = insertelement <2 x i32> poison, i32 %sum, i32 0
  %both = insertelement <2 x i32> %first, i32 %flag, i32 1
  %place = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
  store <2 x i32> %both, ptr addrspace(1) %place
  ret void
}
