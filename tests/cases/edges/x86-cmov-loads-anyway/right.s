	.text
	.globl f
f:
	xorl %eax, %eax
	testl %esi, %esi
	je .Ldone
	movl (%rdi), %eax
.Ldone:
	retq
