	.text
	.globl f
f:
	xorl %eax, %eax
	cmovneq %rdi, %rbx
	movl %edi, %eax
	retq
