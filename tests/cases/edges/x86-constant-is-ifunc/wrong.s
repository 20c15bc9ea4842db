	.text
	.globl f
f:
	movl %edi, %eax
	addl k(%rip), %eax
	retq
	.section .rodata
	.p2align 3
	.type k,@gnu_indirect_function
k:
	.long 1000
