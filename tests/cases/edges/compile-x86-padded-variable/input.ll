target triple = "x86_64-unknown-linux-gnu"

@a = global <{ i8, i32, half }> <{ i8 1, i32 2, half 0xH7D01 }>
@b = global [2 x <3 x i16>] [<3 x i16> splat (i16 -2), <3 x i16> <i16 1, i16 2, i16 3>]
@c = global { i1, float, i128 } { i1 true, float 0x7FF4000000000000, i128 -2 }

define void @f() {
  ret void
}
