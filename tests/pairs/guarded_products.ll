; A narrower product where a test says that the factors fit, and the same with a test that is off by one.

define i64 @src_narrow_product_proven(i64 %a, i64 %b) {
  %r = mul i64 %a, %b
  ret i64 %r
}

define i64 @tgt_narrow_product_proven(i64 %a, i64 %b) {
  %a.raised = add i64 %a, 2147483648
  %b.raised = add i64 %b, 2147483648
  %a.fits = icmp ult i64 %a.raised, 4294967296
  %b.fits = icmp ult i64 %b.raised, 4294967296
  %both = and i1 %a.fits, %b.fits
  %a.low = trunc i64 %a to i32
  %b.low = trunc i64 %b to i32
  %a.wide = sext i32 %a.low to i64
  %b.wide = sext i32 %b.low to i64
  %narrow = mul i64 %a.wide, %b.wide
  %whole = mul i64 %a, %b
  %r = select i1 %both, i64 %narrow, i64 %whole
  ret i64 %r
}

define i64 @src_narrow_product_value(i64 %a, i64 %b) {
  %r = mul i64 %a, %b
  ret i64 %r
}

define i64 @tgt_narrow_product_value(i64 %a, i64 %b) {
  %a.raised = add i64 %a, 2147483648
  %b.raised = add i64 %b, 2147483648
  %a.fits = icmp ult i64 %a.raised, 4294967296
  %b.fits = icmp ule i64 %b.raised, 4294967296
  %both = and i1 %a.fits, %b.fits
  %a.low = trunc i64 %a to i32
  %b.low = trunc i64 %b to i32
  %a.wide = sext i32 %a.low to i64
  %b.wide = sext i32 %b.low to i64
  %narrow = mul i64 %a.wide, %b.wide
  %whole = mul i64 %a, %b
  %r = select i1 %both, i64 %narrow, i64 %whole
  ret i64 %r
}
