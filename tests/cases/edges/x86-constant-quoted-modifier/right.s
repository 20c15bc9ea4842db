	.text
	.globl f
f:
	movl %edi, %eax
	addl "k.GOTPCREL"(%rip), %eax
	retq
	.section .rodata
	.p2align 3
"k ":
	.quad 0
"k.GOTPCREL":
	.long 1000
