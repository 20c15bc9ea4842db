	.text
	.globl f
f:
	movl %esi, %ecx
	xorl %eax, %eax
	shll %cl, %edi
	testl %edi, %edi
	sete %al
	retq
