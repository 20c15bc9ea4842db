target triple = "x86_64-unknown-linux-gnu"

define <8 x i32> @f(<8 x i32> %x) {
  %r = add <8 x i32> %x, %x
  ret <8 x i32> %r
}
