	.text
	.globl f
f:
	movl %edi, %eax
	addl _GLOBAL_OFFSET_TABLE_(%rip), %eax
	retq
	.section .rodata
	.p2align 3
_GLOBAL_OFFSET_TABLE_:
	.long 1000
