target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %x) "xray-instruction-threshold"="0" {
  ret i32 %x
}
