//go:build !purego

#include "textflag.h"

// ROW adds the next input of a row, times the weights in V24 to V27, to the sums of that row.
#define ROW(input, spread, a, b, c, d) \
	VLD1R.P 4(input), [spread.S4];   \
	VFMLA   V24.S4, spread.S4, a.S4; \
	VFMLA   V25.S4, spread.S4, b.S4; \
	VFMLA   V26.S4, spread.S4, c.S4; \
	VFMLA   V27.S4, spread.S4, d.S4

#define START(a, b, c, d) VLD1 (R6), [a.S4, b.S4, c.S4, d.S4]

#define STORE(a, b, c, d) \
	VST1 [a.S4, b.S4, c.S4, d.S4], (R0); \
	ADD  R1<<2, R0

// func tileVector(out []float32, outStride int, in []float32, inStride int, panel, bias []float32)
TEXT ·tileVector(SB), NOSPLIT, $0-112
	MOVD out_base+0(FP), R0
	MOVD outStride+24(FP), R1
	MOVD in_base+32(FP), R7
	MOVD inStride+56(FP), R3
	MOVD panel_base+64(FP), R4
	MOVD panel_len+72(FP), R5
	MOVD bias_base+88(FP), R6
	ADD  R3<<2, R7, R8
	ADD  R3<<2, R8, R9
	ADD  R3<<2, R9, R10
	ADD  R3<<2, R10, R11
	ADD  R3<<2, R11, R12
	START(V0, V1, V2, V3)
	START(V4, V5, V6, V7)
	START(V8, V9, V10, V11)
	START(V12, V13, V14, V15)
	START(V16, V17, V18, V19)
	START(V20, V21, V22, V23)

next:
	VLD1.P 64(R4), [V24.S4, V25.S4, V26.S4, V27.S4]
	ROW(R7, V28, V0, V1, V2, V3)
	ROW(R8, V29, V4, V5, V6, V7)
	ROW(R9, V30, V8, V9, V10, V11)
	ROW(R10, V31, V12, V13, V14, V15)
	ROW(R11, V28, V16, V17, V18, V19)
	ROW(R12, V29, V20, V21, V22, V23)
	SUBS   $16, R5
	BGT    next

	STORE(V0, V1, V2, V3)
	STORE(V4, V5, V6, V7)
	STORE(V8, V9, V10, V11)
	STORE(V12, V13, V14, V15)
	STORE(V16, V17, V18, V19)
	STORE(V20, V21, V22, V23)
	RET
