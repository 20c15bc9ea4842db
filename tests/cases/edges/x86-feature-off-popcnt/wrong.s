	.text
	.globl f
f:
	popcntl %edi, %eax
	retq
