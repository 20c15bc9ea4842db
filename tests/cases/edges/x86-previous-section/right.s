	.text
	.globl f
f:
	movl %edi, %eax
	.section .text.cold,"ax"
cold:
	.previous
	addl $1000, %eax
	.text
	retq
