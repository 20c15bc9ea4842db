; Target: gfx600
target triple = "amdgcn-amd-amdhsa"

define half @f(half %a, half %b) {
  %sum = fadd half %a, %b
  ret half %sum
}
