; Target: gfx600
target triple = "amdgcn-amd-amdhsa"

define half @f(half %a, half %b, half %c) {
  %difference = fsub half %a, %b
  %product = fmul half %difference, %c
  ret half %product
}
