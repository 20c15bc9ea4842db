	.text
	.globl f
f:
	vmovups (%rsp), %xmm0
	vpextrq $1, %xmm0, %rax
	retq
