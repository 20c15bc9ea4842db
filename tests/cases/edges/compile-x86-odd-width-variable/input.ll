target triple = "x86_64-unknown-linux-gnu"

@a = global [2 x i24] [i24 -1, i24 2]
@b = global <2 x i24> <i24 -1, i24 2>

define void @f() {
  ret void
}
