; Target: x86-64-v3
target triple = "x86_64-unknown-linux-gnu"

define <4 x i32> @f() {
  %lanes = bitcast <3 x i32> <i32 1, i32 2, i32 3> to <4 x i24>
  %r = zext <4 x i24> %lanes to <4 x i32>
  ret <4 x i32> %r
}
