; Target: gfx900
target triple = "amdgcn-amd-amdhsa"

define i8 @f(i8 %x) {
  %count = call i8 @llvm.ctlz.i8(i8 %x, i1 true)
  %is_zero = icmp eq i8 %x, 0
  %r = select i1 %is_zero, i8 -1, i8 %count
  ret i8 %r
}
