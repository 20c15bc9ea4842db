	.text
	.globl f
f:
	movl %esi, %ecx
	xorl %eax, %eax
	shll %cl, %edi
	sete %al
	retq
