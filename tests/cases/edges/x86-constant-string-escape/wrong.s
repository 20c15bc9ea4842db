	.text
	.globl f
f:
	movl %edi, %eax
	addl k(%rip), %eax
	retq
	.section .rodata
	.p2align 3
k:
	.ascii "\0350\3\0\0"
