; Target: gfx600
target triple = "amdgcn-amd-amdhsa"

define i16 @f(half %a, half %b, half %c) {
  %difference = fsub half %a, %b
  %product = fmul half %difference, %c
  %bits = bitcast half %product to i16
  ret i16 %bits
}
