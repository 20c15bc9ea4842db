# Compiled by truelow for x86-64-v4.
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
	vcmpps $3, %xmm0, %xmm0, %k1	# x86_float_relation_to_mask
	vmaxps %xmm0, %xmm2, %xmm0	# x86_float_extreme
	vpblendmd %xmm2, %xmm0, %xmm0 {%k1}	# x86_float_merging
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
	vpternlogd $40, %zmm2, %zmm1, %zmm0	# x86_ternary_logic
	retq
	.cfi_endproc
	.size ternary, .-ternary

	.text
	.globl rotation
	.p2align 4
	.type rotation,@function
rotation:
	.cfi_startproc
	vprold $5, %xmm0, %xmm0	# x86_rotation_by_constant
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
	vpsllvw %xmm3, %xmm0, %xmm3	# x86_shift_by_lanes
	vpsubw %xmm1, %xmm2, %xmm1	# x86_sum
	vpand .Lshort_rotation.constants+16(%rip), %xmm1, %xmm1	# x86_logic
	vpsrlvw %xmm1, %xmm0, %xmm0	# x86_shift_by_lanes
	vpor %xmm0, %xmm3, %xmm0	# x86_logic
	retq
	.cfi_endproc
	.size short_rotation, .-short_rotation
	.section .rodata
	.balign 64
.Lshort_rotation.constants:
	.byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
	.byte 15, 0, 15, 0, 15, 0, 15, 0, 15, 0, 15, 0, 15, 0, 15, 0

	.text
	.globl blend
	.p2align 4
	.type blend,@function
blend:
	.cfi_startproc
	vpmovd2m %xmm0, %k1	# x86_signs_to_mask
	vpblendmd %xmm0, %xmm1, %xmm0 {%k1}	# x86_merging
	retq
	.cfi_endproc
	.size blend, .-blend

	.text
	.globl merging
	.p2align 4
	.type merging,@function
merging:
	.cfi_startproc
	kmovw %edi, %k1	# (checked move)
	vpaddd %zmm2, %zmm1, %zmm0 {%k1}	# x86_sum
	retq
	.cfi_endproc
	.size merging, .-merging

	.text
	.globl signs
	.p2align 4
	.type signs,@function
signs:
	.cfi_startproc
	vpcmpeqb %xmm1, %xmm0, %k1	# x86_compare_to_mask
	kmovw %k1, %eax	# (checked move)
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
	vpbroadcastb %edi, %xmm0	# (checked move)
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
	.balign 64
.Lpopcount.constants:
	.byte 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15
	.byte 0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4

	.text
	.globl long_product
	.p2align 4
	.type long_product,@function
long_product:
	.cfi_startproc
	vpmullq %xmm1, %xmm0, %xmm0	# x86_multiply
	retq
	.cfi_endproc
	.size long_product, .-long_product

	.text
	.globl leading_zeros
	.p2align 4
	.type leading_zeros,@function
leading_zeros:
	.cfi_startproc
	vplzcntd %xmm0, %xmm0	# x86_leading_zeros
	retq
	.cfi_endproc
	.size leading_zeros, .-leading_zeros

	.text
	.globl rounded
	.p2align 4
	.type rounded,@function
rounded:
	.cfi_startproc
	vandps .Lrounded.constants+0(%rip), %xmm0, %xmm1	# x86_constant_with_sign
	vorps .Lrounded.constants+16(%rip), %xmm1, %xmm1	# x86_constant_with_sign
	vaddps %xmm1, %xmm0, %xmm0	# x86_float_arithmetic
	vrndscaleps $11, %xmm0, %xmm0	# x86_with_control
	retq
	.cfi_endproc
	.size rounded, .-rounded
	.section .rodata
	.balign 64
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
