	.text
	.globl f
f:
	pmulld %xmm0, %xmm0
	retq
