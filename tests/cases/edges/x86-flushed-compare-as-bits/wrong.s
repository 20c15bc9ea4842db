	.text
	.globl f
f:
	vmovd %xmm0, %eax
	addl %eax, %eax
	sete %al
	retq
