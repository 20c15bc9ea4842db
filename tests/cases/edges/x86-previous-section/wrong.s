	.text
	.globl f
f:
	movl %edi, %eax
	.section .text.cold,"ax"
cold:
	.text
	.previous
	addl $1000, %eax
	.text
	retq
