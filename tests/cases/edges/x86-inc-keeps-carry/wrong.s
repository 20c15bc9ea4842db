	.text
	.globl f
f:
	xorl %eax, %eax
	incl %edi
	setb %al
	retq
