; Flat pointers into every memory, variables, and local memory of a size set at launch.
target triple = "amdgcn-amd-amdhsa"

@fixed = internal addrspace(3) global [70 x i32] poison, align 4
@launched = external addrspace(3) global [0 x i64], align 8
@counts = addrspace(1) global [70 x i32] zeroinitializer, align 4
@seeds = internal addrspace(1) global [2 x i32] [i32 1000, i32 77], align 4
@table = internal addrspace(4) constant [3 x i32] [i32 5, i32 6, i32 7], align 4
@setting = protected addrspace(4) externally_initialized global i32 9, align 4

define internal i32 @bump(ptr %p, i32 %by) noinline {
  %old = load i32, ptr %p
  %new = add i32 %old, %by
  store i32 %new, ptr %p
  ret i32 %old
}

define amdgpu_kernel void @k(ptr %out, i32 %n) {
  %own = alloca [2 x i32], align 4, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %which = urem i32 %id, 3
  %local = getelementptr i32, ptr addrspace(3) @fixed, i32 %id
  %private = getelementptr i32, ptr addrspace(5) %own, i32 1
  %global = getelementptr i32, ptr addrspace(1) @counts, i32 %id
  %seed = load i32, ptr addrspace(1) @seeds
  store i32 %id, ptr addrspace(3) %local
  store i32 %n, ptr addrspace(5) %private
  store i32 %seed, ptr addrspace(1) %global
  %a = addrspacecast ptr addrspace(3) %local to ptr
  %b = addrspacecast ptr addrspace(5) %private to ptr
  %c = addrspacecast ptr addrspace(1) %global to ptr
  %is0 = icmp eq i32 %which, 0
  %is1 = icmp eq i32 %which, 1
  %bc = select i1 %is1, ptr %b, ptr %c
  %p = select i1 %is0, ptr %a, ptr %bc

  ; Each access must see the one before it, through whichever pointer.
  %first = load i32, ptr %p
  %tripled = mul i32 %first, 3
  store i32 %tripled, ptr %p
  %l = load i32, ptr addrspace(3) %local
  %pr = load i32, ptr addrspace(5) %private
  %g = load i32, ptr addrspace(1) %global
  %entry = getelementptr i32, ptr addrspace(4) @table, i32 %which
  %by = load i32, ptr addrspace(4) %entry
  %old = call i32 @bump(ptr %p, i32 %by)
  %last = load i32, ptr %p

  %slot = getelementptr i64, ptr addrspace(3) @launched, i32 %id
  %wide = zext i32 %last to i64
  store i64 %wide, ptr addrspace(3) %slot
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mirror = sub i32 69, %id
  %theirs = getelementptr i64, ptr addrspacecast (ptr addrspace(3) @launched to ptr), i32 %mirror
  %other = load i32, ptr %theirs
  %kept = load i32, ptr addrspace(3) %local

  %shared = call i1 @llvm.amdgcn.is.shared(ptr %p)
  %stacked = call i1 @llvm.amdgcn.is.private(ptr %p)
  %back = addrspacecast ptr %a to ptr addrspace(3)
  %same = icmp eq ptr addrspace(3) %back, %local
  %maybe = select i1 %is0, ptr null, ptr %a
  %narrow = addrspacecast ptr %maybe to ptr addrspace(3)
  %again = addrspacecast ptr addrspace(3) %narrow to ptr
  %null = icmp eq ptr %again, null
  %set = load i32, ptr addrspace(4) @setting
  %f0 = select i1 %shared, i32 256, i32 0
  %f1 = select i1 %stacked, i32 512, i32 %f0
  %f2 = select i1 %same, i32 %set, i32 0
  %f3 = select i1 %null, i32 1024, i32 0
  %f4 = or i32 %f1, %f2
  %flags = or i32 %f4, %f3

  %row = getelementptr [8 x i32], ptr %out, i32 %id
  %v0 = insertelement <8 x i32> poison, i32 %l, i32 0
  %v1 = insertelement <8 x i32> %v0, i32 %pr, i32 1
  %v2 = insertelement <8 x i32> %v1, i32 %g, i32 2
  %v3 = insertelement <8 x i32> %v2, i32 %old, i32 3
  %v4 = insertelement <8 x i32> %v3, i32 %last, i32 4
  %v5 = insertelement <8 x i32> %v4, i32 %other, i32 5
  %v6 = insertelement <8 x i32> %v5, i32 %kept, i32 6
  %v7 = insertelement <8 x i32> %v6, i32 %flags, i32 7
  store <8 x i32> %v7, ptr %row, align 4
  ret void
}
