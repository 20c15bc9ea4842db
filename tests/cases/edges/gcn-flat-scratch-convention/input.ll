target triple = "amdgcn-amd-amdhsa"

define i32 @f(i32 %x) "target-features"="+enable-flat-scratch" {
  ret i32 %x
}
