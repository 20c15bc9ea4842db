	.text
	.globl f
f:
	addq %rdi, 8(%rsp)
	movq 8(%rsp), %rax
	retq
