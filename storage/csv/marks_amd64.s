#include "textflag.h"

// MATCH sets mask to the bytes at offset that equal one of Y0 to Y3.
#define MATCH(offset, mask) \
	VMOVDQU   offset(SI)(BX*1), Y4; \
	VPCMPEQB  Y0, Y4, Y5; \
	VPCMPEQB  Y1, Y4, Y6; \
	VPCMPEQB  Y2, Y4, Y7; \
	VPCMPEQB  Y3, Y4, Y4; \
	VPOR      Y5, Y6, Y5; \
	VPOR      Y7, Y4, Y4; \
	VPOR      Y5, Y4, Y4; \
	VPMOVMSKB Y4, mask

// PLACE takes the lowest bit from AX, and stores its place.
#define PLACE(offset) \
	TZCNTQ AX, DX; \
	BLSRQ  AX, AX; \
	ADDL   BX, DX; \
	MOVL   DX, offset(R9)

// func findAVX2(places *uint32, data *byte, from, to int, separator, quote byte) int
TEXT ·findAVX2(SB), NOSPLIT, $0-48
	MOVQ         places+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         from+16(FP), BX
	MOVQ         to+24(FP), CX
	MOVBLZX      separator+32(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	MOVBLZX      quote+33(FP), AX
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1
	MOVL         $0x0A, AX
	VMOVD        AX, X2
	VPBROADCASTB X2, Y2
	MOVL         $0x0D, AX
	VMOVD        AX, X3
	VPBROADCASTB X3, Y3

block:
	MATCH(0, AX)
	MATCH(32, DX)
	SHLQ    $32, DX
	ORQ     DX, AX
	MOVQ    DI, R9
	POPCNTQ AX, R8
	LEAQ    (DI)(R8*4), DI

	// Storing more places than there are costs less than a branch that cannot be predicted.
places:
	PLACE(0)
	PLACE(4)
	PLACE(8)
	PLACE(12)
	PLACE(16)
	PLACE(20)
	PLACE(24)
	PLACE(28)
	PLACE(32)
	PLACE(36)
	PLACE(40)
	PLACE(44)
	PLACE(48)
	PLACE(52)
	ADDQ  $56, R9
	TESTQ AX, AX
	JNZ   places

	ADDQ $64, BX
	CMPQ BX, CX
	JLT  block

	SUBQ places+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+40(FP)
	VZEROUPPER
	RET
