; Each paragraph is a module. Its assembly for NVPTX is a seed of the fuzz target `text`.

define <2 x half> @f(<2 x half> %x, half %y) {
  %a = insertelement <2 x half> %x, half %y, i32 1
  %b = fmul <2 x half> %a, %x
  ret <2 x half> %b
}

define { i8, i64 } @f({ i32, i64 } %x, i1 %c) {
  %a = extractvalue { i32, i64 } %x, 1
  %b = select i1 %c, i8 3, i8 -7
  %r = insertvalue { i8, i64 } poison, i8 %b, 0
  %s = insertvalue { i8, i64 } %r, i64 %a, 1
  ret { i8, i64 } %s
}

define void @f(ptr addrspace(1) %g, ptr addrspace(3) %s, ptr addrspace(4) %c) {
  %a = load <2 x i32>, ptr addrspace(4) %c, align 8
  %p = getelementptr i8, ptr addrspace(1) %g, i64 -8
  store <2 x i32> %a, ptr addrspace(1) %p, align 8
  store i8 7, ptr addrspace(3) %s
  ret void
}

define signext i16 @f(double %x, <2 x i16> %y) {
  %a = fadd double %x, 1.5
  %b = fptosi double %a to i16
  %c = extractelement <2 x i16> %y, i32 1
  %d = ashr i16 %c, 3
  %r = xor i16 %b, %d
  ret i16 %r
}
