	.text
	.globl f
f:
	vmovd %xmm0, %eax
	testl $0x7f800000, %eax
	sete %al
	retq
