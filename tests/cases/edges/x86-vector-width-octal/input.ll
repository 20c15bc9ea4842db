target triple = "x86_64-unknown-linux-gnu"

define <16 x i32> @f(<16 x i32> %x) "target-cpu"="skylake-avx512" "min-legal-vector-width"="0400" {
  %r = add <16 x i32> %x, %x
  ret <16 x i32> %r
}
