	.text
	.globl f
f:
	movl %edi, %eax
	addl k(%rip), %eax
	retq
	.section .rodata.k,"a",@progbits
	.p2align 3
k:
	.quad 1000, 2000
