	.text
	.globl f
f:
	vinsertps $64, (%rdi), %xmm0, %xmm0
	retq
