	.text
	.globl f
f:
	vpaddd %zmm0, %zmm0, %zmm0
	retq
