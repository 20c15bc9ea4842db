	.text
	.globl f
f:
	movss (%rdi), %xmm1
	movss %xmm1, %xmm0
	retq
