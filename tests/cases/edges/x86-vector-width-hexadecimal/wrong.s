	.text
	.globl f
f:
	vpaddd %ymm0, %ymm0, %ymm0
	vpaddd %ymm1, %ymm1, %ymm1
	retq
