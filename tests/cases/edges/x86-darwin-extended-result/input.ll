target triple = "x86_64-apple-macosx"

define zeroext i8 @"\01f"(i32 %x) {
  %r = trunc i32 %x to i8
  ret i8 %r
}
