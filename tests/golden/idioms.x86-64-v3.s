# Compiled by truelow for x86-64-v3.
	.section .note.GNU-stack,"",@progbits

	.text
	.globl average
	.p2align 4
	.type average,@function
average:
	.cfi_startproc
	vpavgb %xmm1, %xmm0, %xmm0	# x86_lane_pair
	retq
	.cfi_endproc
	.size average, .-average

	.text
	.globl saturated
	.p2align 4
	.type saturated,@function
saturated:
	.cfi_startproc
	vpaddsw %xmm1, %xmm0, %xmm0	# x86_saturating
	retq
	.cfi_endproc
	.size saturated, .-saturated

	.text
	.globl packed
	.p2align 4
	.type packed,@function
packed:
	.cfi_startproc
	vextracti128 $1, %ymm0, %xmm1	# (checked move)
	vpackuswb %xmm1, %xmm0, %xmm0	# x86_packing
	vzeroupper
	retq
	.cfi_endproc
	.size packed, .-packed

	.text
	.globl high_product
	.p2align 4
	.type high_product,@function
high_product:
	.cfi_startproc
	vpmulhw %xmm1, %xmm0, %xmm0	# x86_high_product
	retq
	.cfi_endproc
	.size high_product, .-high_product

	.text
	.globl sum_of_products
	.p2align 4
	.type sum_of_products,@function
sum_of_products:
	.cfi_startproc
	vpmaddwd %xmm1, %xmm0, %xmm0	# x86_sum_of_products
	retq
	.cfi_endproc
	.size sum_of_products, .-sum_of_products

	.text
	.globl sum_of_distances
	.p2align 4
	.type sum_of_distances,@function
sum_of_distances:
	.cfi_startproc
	vpsadbw %xmm1, %xmm0, %xmm0	# x86_sum_of_distances
	vmovd %xmm0, %eax	# (checked move)
	vpextrd $2, %xmm0, %ecx	# (checked move)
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
	vpabsd %xmm0, %xmm0	# x86_absolute
	retq
	.cfi_endproc
	.size absolute, .-absolute

	.text
	.globl least
	.p2align 4
	.type least,@function
least:
	.cfi_startproc
	vminps %xmm1, %xmm0, %xmm0	# x86_float_extreme
	retq
	.cfi_endproc
	.size least, .-least

	.text
	.globl greatest_number
	.p2align 4
	.type greatest_number,@function
greatest_number:
	.cfi_startproc
	vblendvps %xmm0, %xmm0, %xmm1, %xmm2	# x86_blend
	vblendvps %xmm0, %xmm1, %xmm0, %xmm0	# x86_blend
	vcmpps $3, %xmm0, %xmm0, %xmm1	# x86_compare_floats
	vmaxps %xmm0, %xmm2, %xmm0	# x86_float_extreme
	vblendvps %xmm1, %xmm2, %xmm0, %xmm0	# x86_blend
	retq
	.cfi_endproc
	.size greatest_number, .-greatest_number

	.text
	.globl horizontal
	.p2align 4
	.type horizontal,@function
horizontal:
	.cfi_startproc
	vhaddps %xmm1, %xmm0, %xmm0	# x86_horizontal_float
	retq
	.cfi_endproc
	.size horizontal, .-horizontal

	.text
	.globl ternary
	.p2align 4
	.type ternary,@function
ternary:
	.cfi_startproc
	vpxor %ymm2, %ymm0, %ymm0	# x86_logic
	vpxor %ymm3, %ymm1, %ymm1	# x86_logic
	vpand %ymm4, %ymm0, %ymm0	# x86_logic
	vpand %ymm5, %ymm1, %ymm1	# x86_logic
	retq
	.cfi_endproc
	.size ternary, .-ternary

	.text
	.globl rotation
	.p2align 4
	.type rotation,@function
rotation:
	.cfi_startproc
	vpslld $5, %xmm0, %xmm1	# x86_shift_by_constant
	vpsrld $27, %xmm0, %xmm0	# x86_shift_by_constant
	vpor %xmm0, %xmm1, %xmm0	# x86_logic
	retq
	.cfi_endproc
	.size rotation, .-rotation

	.text
	.globl short_rotation
	.p2align 4
	.type short_rotation,@function
short_rotation:
	.cfi_startproc
	vxorps %xmm2, %xmm2, %xmm2
	vpsubw %xmm1, %xmm2, %xmm1	# x86_sum
	vpand .Lshort_rotation.constants+16(%rip), %xmm1, %xmm3	# x86_logic
	vpmovzxwd %xmm0, %ymm0	# (checked move)
	vpmovzxwd %xmm3, %ymm3	# (checked move)
	vpsllvd %ymm3, %ymm0, %ymm3	# x86_short_shift_in_words
	vpsubw %xmm1, %xmm2, %xmm1	# x86_sum
	vpand .Lshort_rotation.constants+16(%rip), %xmm1, %xmm1	# x86_logic
	vpmovzxwd %xmm1, %ymm1	# (checked move)
	vpsrlvd %ymm1, %ymm0, %ymm0	# x86_short_shift_in_words
	vpshufb .Lshort_rotation.constants+32(%rip), %ymm3, %ymm1	# (checked move)
	vpermq $8, %ymm1, %ymm1	# (checked move)
	vpshufb .Lshort_rotation.constants+32(%rip), %ymm0, %ymm0	# (checked move)
	vpermq $8, %ymm0, %ymm0	# (checked move)
	vpor %xmm0, %xmm1, %xmm0	# x86_logic
	vzeroupper
	retq
	.cfi_endproc
	.size short_rotation, .-short_rotation
	.section .rodata
	.balign 32
.Lshort_rotation.constants:
	.byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
	.byte 15, 0, 15, 0, 15, 0, 15, 0, 15, 0, 15, 0, 15, 0, 15, 0
	.byte 0, 1, 4, 5, 8, 9, 12, 13, 128, 128, 128, 128, 128, 128, 128, 128
	.byte 0, 1, 4, 5, 8, 9, 12, 13, 0, 0, 0, 0, 0, 0, 0, 0

	.text
	.globl blend
	.p2align 4
	.type blend,@function
blend:
	.cfi_startproc
	vblendvps %xmm0, %xmm0, %xmm1, %xmm0	# x86_blend
	retq
	.cfi_endproc
	.size blend, .-blend

	.text
	.globl merging
	.p2align 4
	.type merging,@function
merging:
	.cfi_startproc
	vpaddd %ymm4, %ymm2, %ymm2	# x86_sum
	movq %rdi, %rax
	shrl $3, %eax	# (checked move)
	vpinsrd $3, %eax, %xmm0, %xmm4	# (checked move)
	movq %rdi, %rax
	shrl $1, %eax	# (checked move)
	vpinsrd $1, %eax, %xmm4, %xmm4	# (checked move)
	movq %rdi, %rax
	shrl $2, %eax	# (checked move)
	vpinsrd $2, %eax, %xmm4, %xmm4	# (checked move)
	vpinsrd $0, %edi, %xmm4, %xmm4	# (checked move)
	movq %rdi, %rax
	shrl $7, %eax	# (checked move)
	vpinsrd $3, %eax, %xmm0, %xmm6	# (checked move)
	movq %rdi, %rax
	shrl $5, %eax	# (checked move)
	vpinsrd $1, %eax, %xmm6, %xmm6	# (checked move)
	movq %rdi, %rax
	shrl $6, %eax	# (checked move)
	vpinsrd $2, %eax, %xmm6, %xmm6	# (checked move)
	movq %rdi, %rax
	shrl $4, %eax	# (checked move)
	vpinsrd $0, %eax, %xmm6, %xmm6	# (checked move)
	vinserti128 $1, %xmm6, %ymm4, %ymm4	# (checked move)
	vpand .Lmerging.constants+0(%rip), %ymm4, %ymm4	# x86_truth_in_lanes
	vxorps %xmm6, %xmm6, %xmm6
	vpsubd %ymm4, %ymm6, %ymm4	# x86_truth_in_lanes
	vblendvps %ymm4, %ymm2, %ymm0, %ymm0	# x86_blend
	vpaddd %ymm5, %ymm3, %ymm2	# x86_sum
	movq %rdi, %rax
	shrl $11, %eax	# (checked move)
	vpinsrd $3, %eax, %xmm0, %xmm3	# (checked move)
	movq %rdi, %rax
	shrl $9, %eax	# (checked move)
	vpinsrd $1, %eax, %xmm3, %xmm3	# (checked move)
	movq %rdi, %rax
	shrl $10, %eax	# (checked move)
	vpinsrd $2, %eax, %xmm3, %xmm3	# (checked move)
	movq %rdi, %rax
	shrl $8, %eax	# (checked move)
	vpinsrd $0, %eax, %xmm3, %xmm3	# (checked move)
	movq %rdi, %rax
	shrl $15, %eax	# (checked move)
	vpinsrd $3, %eax, %xmm0, %xmm4	# (checked move)
	movq %rdi, %rax
	shrl $13, %eax	# (checked move)
	vpinsrd $1, %eax, %xmm4, %xmm4	# (checked move)
	movq %rdi, %rax
	shrl $14, %eax	# (checked move)
	vpinsrd $2, %eax, %xmm4, %xmm4	# (checked move)
	shrl $12, %edi	# (checked move)
	vpinsrd $0, %edi, %xmm4, %xmm4	# (checked move)
	vinserti128 $1, %xmm4, %ymm3, %ymm3	# (checked move)
	vpand .Lmerging.constants+0(%rip), %ymm3, %ymm3	# x86_truth_in_lanes
	vpsubd %ymm3, %ymm6, %ymm3	# x86_truth_in_lanes
	vblendvps %ymm3, %ymm2, %ymm1, %ymm1	# x86_blend
	retq
	.cfi_endproc
	.size merging, .-merging
	.section .rodata
	.balign 32
.Lmerging.constants:
	.byte 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0
	.byte 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0
	.byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
	.byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0

	.text
	.globl signs
	.p2align 4
	.type signs,@function
signs:
	.cfi_startproc
	vpcmpeqb %xmm1, %xmm0, %xmm0	# x86_compare_lanes
	vpmovmskb %xmm0, %eax	# (checked move)
	retq
	.cfi_endproc
	.size signs, .-signs

	.text
	.globl all_equal
	.p2align 4
	.type all_equal,@function
all_equal:
	.cfi_startproc
	vpxor %xmm1, %xmm0, %xmm0	# x86_vectors_equal
	vptest %xmm0, %xmm0	# x86_vectors_equal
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
	vmovd %edi, %xmm0	# (checked move)
	vpbroadcastb %xmm0, %xmm0	# (checked move)
	retq
	.cfi_endproc
	.size broadcast, .-broadcast

	.text
	.globl popcount
	.p2align 4
	.type popcount,@function
popcount:
	.cfi_startproc
	vpand .Lpopcount.constants+0(%rip), %xmm0, %xmm1	# x86_ones_of_bytes
	vmovups .Lpopcount.constants+16(%rip), %xmm2
	vpshufb %xmm1, %xmm2, %xmm1	# x86_ones_of_bytes
	vpsrlw $4, %xmm0, %xmm0	# x86_ones_of_bytes
	vpand .Lpopcount.constants+0(%rip), %xmm0, %xmm0	# x86_ones_of_bytes
	vpshufb %xmm0, %xmm2, %xmm0	# x86_ones_of_bytes
	vpaddb %xmm0, %xmm1, %xmm0	# x86_ones_of_bytes
	retq
	.cfi_endproc
	.size popcount, .-popcount
	.section .rodata
	.balign 32
.Lpopcount.constants:
	.byte 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15
	.byte 0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4

	.text
	.globl long_product
	.p2align 4
	.type long_product,@function
long_product:
	.cfi_startproc
	vpsrlq $32, %xmm0, %xmm2	# x86_multiply_long
	vpmuludq %xmm1, %xmm2, %xmm2	# x86_multiply_long
	vpsrlq $32, %xmm1, %xmm3	# x86_multiply_long
	vpmuludq %xmm3, %xmm0, %xmm3	# x86_multiply_long
	vpaddq %xmm3, %xmm2, %xmm2	# x86_multiply_long
	vpmuludq %xmm1, %xmm0, %xmm0	# x86_multiply_long
	vpsllq $32, %xmm2, %xmm1	# x86_multiply_long
	vpaddq %xmm1, %xmm0, %xmm0	# x86_multiply_long
	retq
	.cfi_endproc
	.size long_product, .-long_product

	.text
	.globl leading_zeros
	.p2align 4
	.type leading_zeros,@function
leading_zeros:
	.cfi_startproc
	vpsrld $8, %xmm0, %xmm1	# x86_leading_zeros_by_exponent
	vpandn %xmm0, %xmm1, %xmm0	# x86_leading_zeros_by_exponent
	vcvtdq2ps %xmm0, %xmm0	# x86_leading_zeros_by_exponent
	vpsrld $23, %xmm0, %xmm0	# x86_leading_zeros_by_exponent
	vmovups .Lleading_zeros.constants+0(%rip), %xmm1
	vpsubusw %xmm0, %xmm1, %xmm0	# x86_leading_zeros_by_exponent
	vpminud .Lleading_zeros.constants+16(%rip), %xmm0, %xmm0	# x86_leading_zeros_by_exponent
	retq
	.cfi_endproc
	.size leading_zeros, .-leading_zeros
	.section .rodata
	.balign 32
.Lleading_zeros.constants:
	.byte 158, 0, 0, 0, 158, 0, 0, 0, 158, 0, 0, 0, 158, 0, 0, 0
	.byte 32, 0, 0, 0, 32, 0, 0, 0, 32, 0, 0, 0, 32, 0, 0, 0

	.text
	.globl rounded
	.p2align 4
	.type rounded,@function
rounded:
	.cfi_startproc
	vandps .Lrounded.constants+0(%rip), %xmm0, %xmm1	# x86_constant_with_sign
	vorps .Lrounded.constants+16(%rip), %xmm1, %xmm1	# x86_constant_with_sign
	vaddps %xmm1, %xmm0, %xmm0	# x86_float_arithmetic
	vroundps $11, %xmm0, %xmm0	# x86_round
	retq
	.cfi_endproc
	.size rounded, .-rounded
	.section .rodata
	.balign 32
.Lrounded.constants:
	.byte 0, 0, 0, 128, 0, 0, 0, 128, 0, 0, 0, 128, 0, 0, 0, 128
	.byte 255, 255, 255, 62, 255, 255, 255, 62, 255, 255, 255, 62, 255, 255, 255, 62

	.text
	.globl through_memory
	.p2align 4
	.type through_memory,@function
through_memory:
	.cfi_startproc
	vpaddd 16(%rdi), %xmm0, %xmm0	# x86_sum
	vmovups %xmm0, (%rdi)	# x86_store
	retq
	.cfi_endproc
	.size through_memory, .-through_memory
