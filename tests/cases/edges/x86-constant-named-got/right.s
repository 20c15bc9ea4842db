	.text
	.globl f
f:
	movl %edi, %eax
	addl table(%rip), %eax
	retq
	.section .rodata
	.p2align 3
table:
	.long 1000
