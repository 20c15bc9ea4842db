target triple = "amdgcn-amd-amdhsa"

define i32 @f(i32 %x) {
  %r = add i32 %x, 32768
  ret i32 %r
}
