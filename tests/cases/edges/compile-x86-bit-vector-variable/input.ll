target triple = "x86_64-unknown-linux-gnu"

@a = global <8 x i1> <i1 1, i1 0, i1 1, i1 0, i1 0, i1 0, i1 0, i1 1>
@b = global <4 x i4> <i4 1, i4 2, i4 3, i4 4>

define void @f() {
  ret void
}
