target triple = "amdgcn-amd-amdhsa"

define i32 @f(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}
