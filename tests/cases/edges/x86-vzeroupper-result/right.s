	.text
	.globl f
f:
	vpaddd %ymm0, %ymm0, %ymm0
	retq
