	.text
	.globl f
f:
	xorl %eax, %eax
	testl %esi, %esi
	cmovnel (%rdi), %eax
	retq
