	.text
	.globl f
f:
	xorl %eax, %eax
	cmovnel %edi, %ebx
	movl %edi, %eax
	retq
