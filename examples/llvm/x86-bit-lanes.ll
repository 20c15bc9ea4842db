; Target: x86-64-v3
target triple = "x86_64-unknown-linux-gnu"

define <12 x i8> @f(i12 %x) {
  %bits = bitcast i12 %x to <12 x i1>
  %r = zext <12 x i1> %bits to <12 x i8>
  ret <12 x i8> %r
}
