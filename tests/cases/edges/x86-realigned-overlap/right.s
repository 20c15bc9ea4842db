	.text
	.globl f
f:
	pushq %rbp
	movq %rsp, %rbp
	andq $-32, %rsp
	subq $32, %rsp
	movl %edi, (%rsp)
	movl (%rsp), %eax
	movq %rbp, %rsp
	popq %rbp
	retq
