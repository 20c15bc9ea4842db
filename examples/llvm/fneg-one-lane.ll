; Target: gfx900
target triple = "amdgcn-amd-amdhsa"

define <2 x float> @f(<2 x i1> %choice, <2 x i32> %a) {
  %chosen = select <2 x i1> %choice, <2 x i32> splat (i32 1049624576), <2 x i32> %a
  %floats = bitcast <2 x i32> %chosen to <2 x float>
  %negated = fneg <2 x float> %floats
  ret <2 x float> %negated
}
