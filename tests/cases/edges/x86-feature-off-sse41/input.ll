target triple = "x86_64-unknown-linux-gnu"

define <4 x i32> @f(<4 x i32> %x) "target-features"="-sse4.1" {
  %r = mul <4 x i32> %x, %x
  ret <4 x i32> %r
}
