	.text
	.globl f
f:
	pushq %rbx
	movl %edi, -128(%rsp)
	popq %rbx
	pushq %rbx
	movl -128(%rsp), %eax
	popq %rbx
	retq
