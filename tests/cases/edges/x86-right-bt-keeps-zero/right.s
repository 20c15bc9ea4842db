	.text
	.globl f
f:
	cmpl $5, %edi
	btl $3, %edi
	sete %al
	retq
