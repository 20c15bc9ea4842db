	.text
	.globl f
f:
	movl %edi, %eax
	addl k(%rip), %eax
	retq
	.section .data.k,"a"
	.p2align 3
	.globl k
k:
	.long 1000
