	.text
	.globl f
f:
	movss (%rdi), %xmm0
	retq
