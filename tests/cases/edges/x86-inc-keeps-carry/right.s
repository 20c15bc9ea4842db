	.text
	.globl f
f:
	xorl %eax, %eax
	addl $1, %edi
	setb %al
	retq
