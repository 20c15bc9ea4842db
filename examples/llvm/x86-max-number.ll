; Target: x86-64-v4
target triple = "x86_64-unknown-linux-gnu"

define float @f(float %x, i1 %bit) {
  %number = sitofp i1 %bit to float
  %r = call float @llvm.maximumnum.f32(float %number, float %x)
  ret float %r
}
