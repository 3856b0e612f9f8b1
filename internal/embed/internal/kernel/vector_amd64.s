//go:build !purego

#include "textflag.h"

// ROW adds one input, times the weights in Y12 and Y13, to the sums of its row.
#define ROW(input, spread, left, right) \
	VBROADCASTSS input, spread;     \
	VFMADD231PS  Y12, spread, left; \
	VFMADD231PS  Y13, spread, right

#define START(left, right) \
	VMOVUPS (AX), left; \
	VMOVUPS 32(AX), right

#define STORE(left, right) \
	VMOVUPS left, (DI);    \
	VMOVUPS right, 32(DI); \
	LEAQ    (DI)(R8*4), DI

// func tileVector(out []float32, outStride int, in []float32, inStride int, panel, bias []float32)
TEXT ·tileVector(SB), NOSPLIT, $0-112
	MOVQ out_base+0(FP), DI
	MOVQ outStride+24(FP), R8
	MOVQ in_base+32(FP), SI
	MOVQ inStride+56(FP), R9
	MOVQ panel_base+64(FP), BX
	MOVQ panel_len+72(FP), CX
	MOVQ bias_base+88(FP), AX
	SHLQ $2, R9
	LEAQ (SI)(R9*2), DX
	ADDQ R9, DX                // SI walks the first three rows, and DX the other three.
	START(Y0, Y1)
	START(Y2, Y3)
	START(Y4, Y5)
	START(Y6, Y7)
	START(Y8, Y9)
	START(Y10, Y11)

	PCALIGN $32
next:
	VMOVUPS    (BX), Y12
	VMOVUPS    32(BX), Y13
	PREFETCHT0 2048(BX)
	ROW((SI), Y14, Y0, Y1)
	ROW((SI)(R9*1), Y15, Y2, Y3)
	ROW((SI)(R9*2), Y14, Y4, Y5)
	ROW((DX), Y15, Y6, Y7)
	ROW((DX)(R9*1), Y14, Y8, Y9)
	ROW((DX)(R9*2), Y15, Y10, Y11)
	ADDQ $4, SI
	ADDQ $4, DX
	ADDQ $64, BX
	SUBQ $16, CX
	JG   next

	STORE(Y0, Y1)
	STORE(Y2, Y3)
	STORE(Y4, Y5)
	STORE(Y6, Y7)
	STORE(Y8, Y9)
	STORE(Y10, Y11)
	VZEROUPPER
	RET

#define CLEAR \
	VXORPS Y0, Y0, Y0; \
	VXORPS Y1, Y1, Y1; \
	VXORPS Y2, Y2, Y2; \
	VXORPS Y3, Y3, Y3

// TOTAL leaves the sum of Y0 to Y3 in X0.
#define TOTAL \
	VADDPS       Y1, Y0, Y0; \
	VADDPS       Y3, Y2, Y2; \
	VADDPS       Y2, Y0, Y0; \
	VEXTRACTF128 $1, Y0, X1; \
	VADDPS       X1, X0, X0; \
	VHADDPS      X0, X0, X0; \
	VHADDPS      X0, X0, X0; \
	VZEROUPPER

#define FLOATS(offset, sum) \
	VMOVUPS     offset(DI), Y4; \
	VFMADD231PS offset(SI), Y4, sum

// func dotVector(a, b []float32) float32
TEXT ·dotVector(SB), NOSPLIT, $0-52
	MOVQ a_base+0(FP), SI
	MOVQ a_len+8(FP), CX
	MOVQ b_base+24(FP), DI
	CLEAR

next:
	FLOATS(0, Y0)
	FLOATS(32, Y1)
	FLOATS(64, Y2)
	FLOATS(96, Y3)
	ADDQ $128, SI
	ADDQ $128, DI
	SUBQ $32, CX
	JG   next

	TOTAL
	MOVSS X0, ret+48(FP)
	RET

#define BYTES(byteOffset, floatOffset, sum) \
	VPMOVSXBD   byteOffset(DI), Y4; \
	VCVTDQ2PS   Y4, Y4;             \
	VFMADD231PS floatOffset(SI), Y4, sum

// func dotBytesVector(a []float32, b []byte) float32
TEXT ·dotBytesVector(SB), NOSPLIT, $0-52
	MOVQ a_base+0(FP), SI
	MOVQ a_len+8(FP), CX
	MOVQ b_base+24(FP), DI
	CLEAR

next:
	BYTES(0, 0, Y0)
	BYTES(8, 32, Y1)
	BYTES(16, 64, Y2)
	BYTES(24, 96, Y3)
	ADDQ $128, SI
	ADDQ $32, DI
	SUBQ $32, CX
	JG   next

	TOTAL
	MOVSS X0, ret+48(FP)
	RET
