	.text
	.globl f
f:
	movl (%rdi), %eax
	imull %eax, %eax
	movl %eax, (%rdi)
	retq
