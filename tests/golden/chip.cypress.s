; Compiled by truelow for cypress.

	.text
	.globl ids
	.p2align 8
	.type ids,@function
ids:
	ALU 23, @4, KC0[CB0:0-32], KC1[]
	MEM_RAT MSKOR T123.XW, T0.X                              ; r600_masked_store
	CF_END
	PAD
	ALU clause starting at 4:
	  MULLO_INT * T0.X, T1.X, KC0[1].Z,                      ; r600_binary
	  ADD_INT * T0.X, T0.X, T0.Y,                            ; r600_binary
	  ADD_INT * T0.X, KC0[2].Y, T0.X,                        ; r600_binary
	  AND_INT * T0.Y, KC0[2].Z, literal.x,                   ; r600_sign_bit
	2147483647(nan), 0(0.000000e+00)
	  MOV * T0.Z, KC0[3].X,
	  FMA * T0.Y, T0.Y, KC0[2].W, T0.Z,                      ; r600_fma
	  RECIPSQRT_IEEE * T0.Y, T0.Y,                           ; r600_approximate
	  SETGT_DX10 * T0.Y, T0.Y, literal.x,                    ; r600_fcmp
	1040187392(1.250000e-01), 0(0.000000e+00)
	  CNDE_INT * T0.Y, T0.Y, literal.x, literal.y,           ; r600_select
	3(4.203895e-45), -56(nan)
	  AND_INT * T0.Z, T0.X, literal.x,                       ; r600_masked_store
	3(4.203895e-45), 0(0.000000e+00)
	  LSHL * T0.Z, T0.Z, literal.x,                          ; r600_masked_store
	3(4.203895e-45), 0(0.000000e+00)
	  BFM_INT * T0.W, literal.x, T0.Z,                       ; r600_masked_store
	8(1.121039e-44), 0(0.000000e+00)
	  LSHL * T0.Y, T0.Y, T0.Z,                               ; r600_masked_store
	  AND_INT * T0.Y, T0.Y, T0.W,                            ; r600_masked_store
	  LSHR * T0.X, T0.X, literal.x,                          ; r600_masked_store
	2(2.802597e-45), 0(0.000000e+00)
	  MOV * T123.X, T0.Y,
	  MOV * T123.W, T0.W,
	.size ids, .-ids
