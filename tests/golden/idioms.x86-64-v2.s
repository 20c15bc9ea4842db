# Compiled by truelow for x86-64-v2.
	.section .note.GNU-stack,"",@progbits

	.text
	.globl average
	.p2align 4
	.type average,@function
average:
	.cfi_startproc
	pavgb %xmm1, %xmm0	# x86_lane_pair
	retq
	.cfi_endproc
	.size average, .-average

	.text
	.globl saturated
	.p2align 4
	.type saturated,@function
saturated:
	.cfi_startproc
	paddsw %xmm1, %xmm0	# x86_saturating
	retq
	.cfi_endproc
	.size saturated, .-saturated

	.text
	.globl packed
	.p2align 4
	.type packed,@function
packed:
	.cfi_startproc
	packuswb %xmm1, %xmm0	# x86_packing
	retq
	.cfi_endproc
	.size packed, .-packed

	.text
	.globl high_product
	.p2align 4
	.type high_product,@function
high_product:
	.cfi_startproc
	pmulhw %xmm1, %xmm0	# x86_high_product
	retq
	.cfi_endproc
	.size high_product, .-high_product

	.text
	.globl sum_of_products
	.p2align 4
	.type sum_of_products,@function
sum_of_products:
	.cfi_startproc
	pmaddwd %xmm1, %xmm0	# x86_sum_of_products
	retq
	.cfi_endproc
	.size sum_of_products, .-sum_of_products

	.text
	.globl sum_of_distances
	.p2align 4
	.type sum_of_distances,@function
sum_of_distances:
	.cfi_startproc
	psadbw %xmm1, %xmm0	# x86_sum_of_distances
	movd %xmm0, %eax	# (checked move)
	pextrd $2, %xmm0, %ecx	# (checked move)
	addl %ecx, %eax	# x86_scalar_arithmetic
	retq
	.cfi_endproc
	.size sum_of_distances, .-sum_of_distances

	.text
	.globl absolute
	.p2align 4
	.type absolute,@function
absolute:
	.cfi_startproc
	pabsd %xmm0, %xmm0	# x86_absolute
	retq
	.cfi_endproc
	.size absolute, .-absolute

	.text
	.globl least
	.p2align 4
	.type least,@function
least:
	.cfi_startproc
	minps %xmm1, %xmm0	# x86_float_extreme
	retq
	.cfi_endproc
	.size least, .-least

	.text
	.globl greatest_number
	.p2align 4
	.type greatest_number,@function
greatest_number:
	.cfi_startproc
	movaps %xmm1, %xmm2
	blendvps %xmm0, %xmm0, %xmm2	# x86_blend
	blendvps %xmm0, %xmm1, %xmm0	# x86_blend
	movaps %xmm0, %xmm1
	cmpps $3, %xmm0, %xmm1	# x86_compare_floats_legacy
	movaps %xmm2, %xmm3
	maxps %xmm0, %xmm3	# x86_float_extreme
	movaps %xmm1, %xmm0
	blendvps %xmm0, %xmm2, %xmm3	# x86_blend
	movaps %xmm3, %xmm0
	retq
	.cfi_endproc
	.size greatest_number, .-greatest_number

	.text
	.globl horizontal
	.p2align 4
	.type horizontal,@function
horizontal:
	.cfi_startproc
	haddps %xmm1, %xmm0	# x86_horizontal_float
	retq
	.cfi_endproc
	.size horizontal, .-horizontal

	.text
	.globl ternary
	.p2align 4
	.type ternary,@function
ternary:
	.cfi_startproc
	pxor %xmm4, %xmm0	# x86_logic
	pxor %xmm5, %xmm1	# x86_logic
	pxor %xmm6, %xmm2	# x86_logic
	pxor %xmm7, %xmm3	# x86_logic
	pand 8(%rsp), %xmm0	# x86_logic
	pand 24(%rsp), %xmm1	# x86_logic
	pand 40(%rsp), %xmm2	# x86_logic
	pand 56(%rsp), %xmm3	# x86_logic
	retq
	.cfi_endproc
	.size ternary, .-ternary

	.text
	.globl rotation
	.p2align 4
	.type rotation,@function
rotation:
	.cfi_startproc
	movaps %xmm0, %xmm1
	pslld $5, %xmm1	# x86_shift_by_constant
	psrld $27, %xmm0	# x86_shift_by_constant
	por %xmm1, %xmm0	# x86_logic
	retq
	.cfi_endproc
	.size rotation, .-rotation

	.text
	.globl short_rotation
	.p2align 4
	.type short_rotation,@function
short_rotation:
	.cfi_startproc
	xorps %xmm2, %xmm2
	psubw %xmm1, %xmm2	# x86_sum
	movaps %xmm2, %xmm1
	pand .Lshort_rotation.constants+16(%rip), %xmm1	# x86_logic
	pmullw .Lshort_rotation.constants+32(%rip), %xmm1	# x86_short_shift_in_steps
	movaps %xmm1, %xmm3
	paddw %xmm1, %xmm3	# x86_short_shift_in_steps
	movaps %xmm3, %xmm4
	paddw %xmm3, %xmm4	# x86_short_shift_in_steps
	movaps %xmm0, %xmm5
	psllw $8, %xmm5	# x86_short_shift_in_steps
	movaps %xmm0, %xmm6
	movaps %xmm1, %xmm0
	movaps %xmm6, %xmm7
	pblendvb %xmm0, %xmm5, %xmm7	# x86_short_shift_in_steps
	movaps %xmm7, %xmm0
	psllw $4, %xmm0	# x86_short_shift_in_steps
	movaps %xmm0, %xmm1
	movaps %xmm3, %xmm0
	pblendvb %xmm0, %xmm1, %xmm7	# x86_short_shift_in_steps
	movaps %xmm7, %xmm0
	psllw $2, %xmm0	# x86_short_shift_in_steps
	movaps %xmm0, %xmm1
	movaps %xmm4, %xmm0
	pblendvb %xmm0, %xmm1, %xmm7	# x86_short_shift_in_steps
	movaps %xmm7, %xmm1
	psllw $1, %xmm1	# x86_short_shift_in_steps
	paddw %xmm4, %xmm4	# x86_short_shift_in_steps
	movaps %xmm4, %xmm0
	pblendvb %xmm0, %xmm1, %xmm7	# x86_short_shift_in_steps
	xorps %xmm0, %xmm0
	psubw %xmm2, %xmm0	# x86_sum
	pand .Lshort_rotation.constants+16(%rip), %xmm0	# x86_logic
	pmullw .Lshort_rotation.constants+32(%rip), %xmm0	# x86_short_shift_in_steps
	movaps %xmm0, %xmm1
	paddw %xmm0, %xmm1	# x86_short_shift_in_steps
	movaps %xmm1, %xmm2
	paddw %xmm1, %xmm2	# x86_short_shift_in_steps
	movaps %xmm6, %xmm3
	psrlw $8, %xmm3	# x86_short_shift_in_steps
	pblendvb %xmm0, %xmm3, %xmm6	# x86_short_shift_in_steps
	movaps %xmm6, %xmm0
	psrlw $4, %xmm0	# x86_short_shift_in_steps
	movaps %xmm0, %xmm3
	movaps %xmm1, %xmm0
	pblendvb %xmm0, %xmm3, %xmm6	# x86_short_shift_in_steps
	movaps %xmm6, %xmm0
	psrlw $2, %xmm0	# x86_short_shift_in_steps
	movaps %xmm0, %xmm1
	movaps %xmm2, %xmm0
	pblendvb %xmm0, %xmm1, %xmm6	# x86_short_shift_in_steps
	movaps %xmm6, %xmm1
	psrlw $1, %xmm1	# x86_short_shift_in_steps
	paddw %xmm2, %xmm2	# x86_short_shift_in_steps
	movaps %xmm2, %xmm0
	pblendvb %xmm0, %xmm1, %xmm6	# x86_short_shift_in_steps
	por %xmm6, %xmm7	# x86_logic
	movaps %xmm7, %xmm0
	retq
	.cfi_endproc
	.size short_rotation, .-short_rotation
	.section .rodata
	.balign 16
.Lshort_rotation.constants:
	.byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
	.byte 15, 0, 15, 0, 15, 0, 15, 0, 15, 0, 15, 0, 15, 0, 15, 0
	.byte 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16

	.text
	.globl blend
	.p2align 4
	.type blend,@function
blend:
	.cfi_startproc
	blendvps %xmm0, %xmm0, %xmm1	# x86_blend
	movaps %xmm1, %xmm0
	retq
	.cfi_endproc
	.size blend, .-blend

	.text
	.globl merging
	.p2align 4
	.type merging,@function
merging:
	.cfi_startproc
	paddd 8(%rsp), %xmm4	# x86_sum
	movq %rdi, %rax
	shrl $3, %eax	# (checked move)
	pinsrd $3, %eax, %xmm8	# (checked move)
	movq %rdi, %rax
	shrl $1, %eax	# (checked move)
	pinsrd $1, %eax, %xmm8	# (checked move)
	movq %rdi, %rax
	shrl $2, %eax	# (checked move)
	pinsrd $2, %eax, %xmm8	# (checked move)
	pinsrd $0, %edi, %xmm8	# (checked move)
	pand .Lmerging.constants+0(%rip), %xmm8	# x86_truth_in_lanes
	xorps %xmm9, %xmm9
	psubd %xmm8, %xmm9	# x86_truth_in_lanes
	movaps %xmm0, %xmm8
	movaps %xmm9, %xmm0
	blendvps %xmm0, %xmm4, %xmm8	# x86_blend
	paddd 24(%rsp), %xmm5	# x86_sum
	movq %rdi, %rax
	shrl $7, %eax	# (checked move)
	pinsrd $3, %eax, %xmm0	# (checked move)
	movq %rdi, %rax
	shrl $5, %eax	# (checked move)
	pinsrd $1, %eax, %xmm0	# (checked move)
	movq %rdi, %rax
	shrl $6, %eax	# (checked move)
	pinsrd $2, %eax, %xmm0	# (checked move)
	movq %rdi, %rax
	shrl $4, %eax	# (checked move)
	pinsrd $0, %eax, %xmm0	# (checked move)
	pand .Lmerging.constants+0(%rip), %xmm0	# x86_truth_in_lanes
	xorps %xmm4, %xmm4
	psubd %xmm0, %xmm4	# x86_truth_in_lanes
	movaps %xmm4, %xmm0
	blendvps %xmm0, %xmm5, %xmm1	# x86_blend
	paddd 40(%rsp), %xmm6	# x86_sum
	movq %rdi, %rax
	shrl $11, %eax	# (checked move)
	pinsrd $3, %eax, %xmm0	# (checked move)
	movq %rdi, %rax
	shrl $9, %eax	# (checked move)
	pinsrd $1, %eax, %xmm0	# (checked move)
	movq %rdi, %rax
	shrl $10, %eax	# (checked move)
	pinsrd $2, %eax, %xmm0	# (checked move)
	movq %rdi, %rax
	shrl $8, %eax	# (checked move)
	pinsrd $0, %eax, %xmm0	# (checked move)
	pand .Lmerging.constants+0(%rip), %xmm0	# x86_truth_in_lanes
	xorps %xmm4, %xmm4
	psubd %xmm0, %xmm4	# x86_truth_in_lanes
	movaps %xmm4, %xmm0
	blendvps %xmm0, %xmm6, %xmm2	# x86_blend
	paddd 56(%rsp), %xmm7	# x86_sum
	movq %rdi, %rax
	shrl $15, %eax	# (checked move)
	pinsrd $3, %eax, %xmm0	# (checked move)
	movq %rdi, %rax
	shrl $13, %eax	# (checked move)
	pinsrd $1, %eax, %xmm0	# (checked move)
	movq %rdi, %rax
	shrl $14, %eax	# (checked move)
	pinsrd $2, %eax, %xmm0	# (checked move)
	shrl $12, %edi	# (checked move)
	pinsrd $0, %edi, %xmm0	# (checked move)
	pand .Lmerging.constants+0(%rip), %xmm0	# x86_truth_in_lanes
	xorps %xmm4, %xmm4
	psubd %xmm0, %xmm4	# x86_truth_in_lanes
	movaps %xmm4, %xmm0
	blendvps %xmm0, %xmm7, %xmm3	# x86_blend
	movaps %xmm8, %xmm0
	retq
	.cfi_endproc
	.size merging, .-merging
	.section .rodata
	.balign 16
.Lmerging.constants:
	.byte 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0
	.byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0

	.text
	.globl signs
	.p2align 4
	.type signs,@function
signs:
	.cfi_startproc
	pcmpeqb %xmm1, %xmm0	# x86_compare_lanes
	pmovmskb %xmm0, %eax	# (checked move)
	retq
	.cfi_endproc
	.size signs, .-signs

	.text
	.globl all_equal
	.p2align 4
	.type all_equal,@function
all_equal:
	.cfi_startproc
	pxor %xmm1, %xmm0	# x86_vectors_equal
	ptest %xmm0, %xmm0	# x86_vectors_equal
	sete %al	# x86_vectors_equal
	andl $1, %eax	# x86_truth_as_word
	retq
	.cfi_endproc
	.size all_equal, .-all_equal

	.text
	.globl broadcast
	.p2align 4
	.type broadcast,@function
broadcast:
	.cfi_startproc
	movd %edi, %xmm0	# (checked move)
	pshufb .Lbroadcast.constants+0(%rip), %xmm0	# (checked move)
	retq
	.cfi_endproc
	.size broadcast, .-broadcast
	.section .rodata
	.balign 16
.Lbroadcast.constants:
	.byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0

	.text
	.globl popcount
	.p2align 4
	.type popcount,@function
popcount:
	.cfi_startproc
	movaps %xmm0, %xmm1
	pand .Lpopcount.constants+0(%rip), %xmm1	# x86_ones_of_bytes
	movups .Lpopcount.constants+16(%rip), %xmm2
	pshufb %xmm1, %xmm2	# x86_ones_of_bytes
	psrlw $4, %xmm0	# x86_ones_of_bytes
	pand .Lpopcount.constants+0(%rip), %xmm0	# x86_ones_of_bytes
	movups .Lpopcount.constants+16(%rip), %xmm1
	pshufb %xmm0, %xmm1	# x86_ones_of_bytes
	paddb %xmm1, %xmm2	# x86_ones_of_bytes
	movaps %xmm2, %xmm0
	retq
	.cfi_endproc
	.size popcount, .-popcount
	.section .rodata
	.balign 16
.Lpopcount.constants:
	.byte 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15
	.byte 0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4

	.text
	.globl long_product
	.p2align 4
	.type long_product,@function
long_product:
	.cfi_startproc
	movaps %xmm0, %xmm2
	psrlq $32, %xmm2	# x86_multiply_long
	pmuludq %xmm1, %xmm2	# x86_multiply_long
	movaps %xmm1, %xmm3
	psrlq $32, %xmm3	# x86_multiply_long
	pmuludq %xmm0, %xmm3	# x86_multiply_long
	paddq %xmm3, %xmm2	# x86_multiply_long
	pmuludq %xmm1, %xmm0	# x86_multiply_long
	psllq $32, %xmm2	# x86_multiply_long
	paddq %xmm2, %xmm0	# x86_multiply_long
	retq
	.cfi_endproc
	.size long_product, .-long_product

	.text
	.globl leading_zeros
	.p2align 4
	.type leading_zeros,@function
leading_zeros:
	.cfi_startproc
	movaps %xmm0, %xmm1
	psrld $8, %xmm1	# x86_leading_zeros_by_exponent
	pandn %xmm0, %xmm1	# x86_leading_zeros_by_exponent
	cvtdq2ps %xmm1, %xmm0	# x86_leading_zeros_by_exponent
	psrld $23, %xmm0	# x86_leading_zeros_by_exponent
	movups .Lleading_zeros.constants+0(%rip), %xmm1
	psubusw %xmm0, %xmm1	# x86_leading_zeros_by_exponent
	pminud .Lleading_zeros.constants+16(%rip), %xmm1	# x86_leading_zeros_by_exponent
	movaps %xmm1, %xmm0
	retq
	.cfi_endproc
	.size leading_zeros, .-leading_zeros
	.section .rodata
	.balign 16
.Lleading_zeros.constants:
	.byte 158, 0, 0, 0, 158, 0, 0, 0, 158, 0, 0, 0, 158, 0, 0, 0
	.byte 32, 0, 0, 0, 32, 0, 0, 0, 32, 0, 0, 0, 32, 0, 0, 0

	.text
	.globl rounded
	.p2align 4
	.type rounded,@function
rounded:
	.cfi_startproc
	movaps %xmm0, %xmm1
	andps .Lrounded.constants+0(%rip), %xmm1	# x86_constant_with_sign
	orps .Lrounded.constants+16(%rip), %xmm1	# x86_constant_with_sign
	addps %xmm1, %xmm0	# x86_float_arithmetic
	roundps $11, %xmm0, %xmm0	# x86_round
	retq
	.cfi_endproc
	.size rounded, .-rounded
	.section .rodata
	.balign 16
.Lrounded.constants:
	.byte 0, 0, 0, 128, 0, 0, 0, 128, 0, 0, 0, 128, 0, 0, 0, 128
	.byte 255, 255, 255, 62, 255, 255, 255, 62, 255, 255, 255, 62, 255, 255, 255, 62

	.text
	.globl through_memory
	.p2align 4
	.type through_memory,@function
through_memory:
	.cfi_startproc
	movups 16(%rdi), %xmm1	# x86_load_at_offset
	paddd %xmm1, %xmm0	# x86_sum
	movups %xmm0, (%rdi)	# x86_store
	retq
	.cfi_endproc
	.size through_memory, .-through_memory
