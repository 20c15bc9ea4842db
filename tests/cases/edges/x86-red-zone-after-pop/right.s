	.text
	.globl f
f:
	pushq %rbx
	movl %edi, -120(%rsp)
	popq %rbx
	pushq %rbx
	movl -120(%rsp), %eax
	popq %rbx
	retq
