	.text
	.globl f
f:
	movl %edi, %eax
	addl k(%rip), %eax
	retq
	.section .rodata
	.p2align 3
	.type k,@object
k:
	.long 1000
