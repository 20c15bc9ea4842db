	.text
	.globl f
f:
	addq $8, %rsp
	movl %edi, %eax
	subq $8, %rsp
	retq
