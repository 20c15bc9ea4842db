	.text
	.globl f
f:
	vmovaps (%rdi), %xmm1
	vinsertps $64, %xmm1, %xmm0, %xmm0
	retq
