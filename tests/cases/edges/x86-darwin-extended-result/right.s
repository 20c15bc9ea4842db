	.text
	.globl f
f:
	movzbl %dil, %eax
	retq
