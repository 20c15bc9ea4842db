	.text
	.globl f
f:
	movl $32, %ecx
	bsfl %edi, %eax
	cmovel %ecx, %eax
	retq
