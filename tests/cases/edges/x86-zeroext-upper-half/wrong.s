	.text
	.globl f
f:
	movq %rdi, %rax
	retq
