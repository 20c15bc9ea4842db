; What x86 has an instruction for. Each comment names one, and the features with which it must be chosen.

; has pavgb
define <16 x i8> @average(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i16>
  %y = zext <16 x i8> %b to <16 x i16>
  %s = add <16 x i16> %x, %y
  %t = add <16 x i16> %s, splat (i16 1)
  %h = lshr <16 x i16> %t, splat (i16 1)
  %r = trunc <16 x i16> %h to <16 x i8>
  ret <16 x i8> %r
}

; has paddsw
define <8 x i16> @saturated(<8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %s = add <8 x i32> %x, %y
  %l = call <8 x i32> @llvm.smax(<8 x i32> %s, <8 x i32> splat (i32 -32768))
  %h = call <8 x i32> @llvm.smin(<8 x i32> %l, <8 x i32> splat (i32 32767))
  %r = trunc <8 x i32> %h to <8 x i16>
  ret <8 x i16> %r
}

; has packuswb
define <16 x i8> @packed(<16 x i16> %a) {
  %l = call <16 x i16> @llvm.smin(<16 x i16> %a, <16 x i16> splat (i16 255))
  %h = call <16 x i16> @llvm.smax(<16 x i16> %l, <16 x i16> zeroinitializer)
  %r = trunc <16 x i16> %h to <16 x i8>
  ret <16 x i8> %r
}

; has pmulhw
define <8 x i16> @high_product(<8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %p = mul <8 x i32> %x, %y
  %h = lshr <8 x i32> %p, splat (i32 16)
  %r = trunc <8 x i32> %h to <8 x i16>
  ret <8 x i16> %r
}

; has pmaddwd
define <4 x i32> @sum_of_products(<8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %p = mul <8 x i32> %x, %y
  %e = shufflevector <8 x i32> %p, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %o = shufflevector <8 x i32> %p, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %r = add <4 x i32> %e, %o
  ret <4 x i32> %r
}

; has psadbw
define i32 @sum_of_distances(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %d = sub <16 x i32> %x, %y
  %m = call <16 x i32> @llvm.abs(<16 x i32> %d, i1 true)
  %r = call i32 @llvm.vector.reduce.add(<16 x i32> %m)
  ret i32 %r
}

; has pabsd
define <4 x i32> @absolute(<4 x i32> %a) {
  %r = call <4 x i32> @llvm.abs(<4 x i32> %a, i1 false)
  ret <4 x i32> %r
}

; has minps
define <4 x float> @least(<4 x float> %a, <4 x float> %b) {
  %c = fcmp olt <4 x float> %a, %b
  %r = select <4 x i1> %c, <4 x float> %a, <4 x float> %b
  ret <4 x float> %r
}

; has maxps
define <4 x float> @greatest_number(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.maximumnum(<4 x float> %a, <4 x float> %b)
  ret <4 x float> %r
}

; has haddps
define <4 x float> @horizontal(<4 x float> %a, <4 x float> %b) {
  %e = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %o = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %r = fadd <4 x float> %e, %o
  ret <4 x float> %r
}

; has vpternlog on avx512f
define <16 x i32> @ternary(<16 x i32> %a, <16 x i32> %b, <16 x i32> %c) {
  %x = xor <16 x i32> %a, %b
  %r = and <16 x i32> %x, %c
  ret <16 x i32> %r
}

; has vprold on avx512f
define <4 x i32> @rotation(<4 x i32> %a) {
  %r = call <4 x i32> @llvm.fshl(<4 x i32> %a, <4 x i32> %a, <4 x i32> splat (i32 5))
  ret <4 x i32> %r
}

; has vprotw on xop
define <8 x i16> @short_rotation(<8 x i16> %a, <8 x i16> %b) {
  %r = call <8 x i16> @llvm.fshr(<8 x i16> %a, <8 x i16> %a, <8 x i16> %b)
  ret <8 x i16> %r
}

; has blendvps on !avx512f
define <4 x i32> @blend(<4 x i32> %a, <4 x i32> %b) {
  %c = icmp slt <4 x i32> %a, zeroinitializer
  %r = select <4 x i1> %c, <4 x i32> %a, <4 x i32> %b
  ret <4 x i32> %r
}

; has vpaddd %zmm2, %zmm1, %zmm0 {%k1} on avx512f
define <16 x i32> @merging(<16 x i32> %old, <16 x i32> %a, <16 x i32> %b, i16 %k) {
  %c = bitcast i16 %k to <16 x i1>
  %s = add <16 x i32> %a, %b
  %r = select <16 x i1> %c, <16 x i32> %s, <16 x i32> %old
  ret <16 x i32> %r
}

; has pmovmskb on !avx512bw
define i16 @signs(<16 x i8> %a, <16 x i8> %b) {
  %c = icmp eq <16 x i8> %a, %b
  %r = bitcast <16 x i1> %c to i16
  ret i16 %r
}

; has ptest
define i1 @all_equal(<2 x i64> %a, <2 x i64> %b) {
  %x = bitcast <2 x i64> %a to i128
  %y = bitcast <2 x i64> %b to i128
  %r = icmp eq i128 %x, %y
  ret i1 %r
}

; has vpbroadcastb on avx2
define <8 x i8> @broadcast(i8 %a) {
  %v = insertelement <8 x i8> poison, i8 %a, i32 0
  %r = shufflevector <8 x i8> %v, <8 x i8> poison, <8 x i32> zeroinitializer
  ret <8 x i8> %r
}

; has pshufb
define <16 x i8> @popcount(<16 x i8> %a) {
  %r = call <16 x i8> @llvm.ctpop(<16 x i8> %a)
  ret <16 x i8> %r
}

; has pmuludq on !avx512dq
define <2 x i64> @long_product(<2 x i64> %a, <2 x i64> %b) {
  %r = mul <2 x i64> %a, %b
  ret <2 x i64> %r
}

; has cvtdq2ps on !avx512cd
define <4 x i32> @leading_zeros(<4 x i32> %a) {
  %r = call <4 x i32> @llvm.ctlz(<4 x i32> %a, i1 false)
  ret <4 x i32> %r
}

; has roundps on !avx512f
define <4 x float> @rounded(<4 x float> %a) {
  %r = call <4 x float> @llvm.round(<4 x float> %a)
  ret <4 x float> %r
}

; has  16(%rdi), %xmm
define <4 x i32> @through_memory(ptr %p, <4 x i32> %a) {
  %q = getelementptr i8, ptr %p, i64 16
  %x = load <4 x i32>, ptr %q, align 1
  %r = add <4 x i32> %x, %a
  store <4 x i32> %r, ptr %p, align 1
  ret <4 x i32> %r
}
