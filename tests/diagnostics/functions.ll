this is prose ; error: expected `define`

define i32 @f(i32 %x) { ; error: never closed
  ret i32 %x

define i32 @f(i32 %x) {
  %r = plus i32 %x, 1 ; error: unknown instruction `plus`
  ret i32 %r
}

define i32 @f(i32 %x) {
  ret i32 %y ; error: `%y` is not defined
}

define i32 @f(i64 %x) {
  ret i32 %x ; error: has type `i64`, not `i32`
}

define i32 @f(i64 %x) {
  ret i64 %x ; error: the function returns `i32`
}

define i32 @f(i32 %x) {
  %x = add i32 1, 1 ; error: defined twice
  ret i32 %x
}

define i32 @f(i32 %x) {
  %r = add i32 %x, 1
} ; error: expected an instruction

define float @f(float %x) {
  %r = add float %x, %x ; error: does not apply to the types
  ret float %r
}

define i32 @f(i32 %x) {
  %r = xor nsw i32 %x, 1 ; error: cannot have the flag `nsw`
  ret i32 %r
}

define float @f() {
  ret float 0.1 ; error: cannot hold this number exactly
}

define i0 @f() { ; error: an integer type has
  ret i0 0
}

define void @f() {
  br label %nowhere ; error: no block is labelled
}

define i32 @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  %x = add i32 1, 1
  br label %b
b:
  ret i32 %x ; error: not defined on every path
}

%t = type { %t } ; error: contains itself
define void @f(%t %x) {
  ret void
}

define void @f() {
  ret void
}
define void @f() { ; error: defined twice
  ret void
}

target triple = "x86_64-unknown-linux-gnu" ; error: this module is for `x86_64
define void @f() {
  ret void
}
