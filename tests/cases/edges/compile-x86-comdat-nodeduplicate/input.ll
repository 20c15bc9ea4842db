target triple = "x86_64-unknown-linux-gnu"

$f = comdat nodeduplicate

define internal i32 @f(i32 %x) comdat {
  ret i32 %x
}
