target triple = "amdgcn-amd-amdhsa"

define i32 @f() {
  ret i32 0
}
