target triple = "amdgcn-amd-amdhsa"

define i32 @f(i32 %x) {
  %r = add i32 %x, 1000
  ret i32 %r
}
