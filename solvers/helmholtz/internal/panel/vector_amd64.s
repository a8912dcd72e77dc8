//go:build !purego

#include "textflag.h"

// LOAD and STORE move four columns of the panel at DI, whose rows are DX bytes apart (R8 = 3·DX).
#define LOAD(at, r0, r1, r2, r3) \
	VMOVUPD at(DI), r0; VMOVUPD at(DI)(DX*1), r1; VMOVUPD at(DI)(DX*2), r2; VMOVUPD at(DI)(R8*1), r3
#define STORE(at, r0, r1, r2, r3) \
	VMOVUPD r0, at(DI); VMOVUPD r1, at(DI)(DX*1); VMOVUPD r2, at(DI)(DX*2); VMOVUPD r3, at(DI)(R8*1)

// ROWn subtracts the multiplier at(AX) times n columns of b, held in Y12 to Y14, from one row of c.
#define ROW4(at, c0)          VBROADCASTSD at(AX), Y15; VFNMADD231PD Y12, Y15, c0
#define ROW8(at, c0, c1)      ROW4(at, c0); VFNMADD231PD Y13, Y15, c1
#define ROW12(at, c0, c1, c2) ROW8(at, c0, c1); VFNMADD231PD Y14, Y15, c2

// FIRST and NEXT walk down a (AX) and b (BX), counting in R11.
#define FIRST MOVQ R9, AX; MOVQ SI, BX; MOVQ R10, R11
#define NEXT  ADDQ $32, AX; ADDQ DX, BX; DECQ R11

// func updateVector(c, b *float64, stride, width int, a *float64, depth int)
TEXT ·updateVector(SB), NOSPLIT, $0-48
	MOVQ c+0(FP), DI
	MOVQ b+8(FP), SI
	MOVQ stride+16(FP), DX
	MOVQ width+24(FP), CX
	MOVQ a+32(FP), R9
	MOVQ depth+40(FP), R10
	SHLQ $3, DX
	LEAQ (DX)(DX*2), R8

tile:
	// Tiles are 12 wide. A last 16 goes as 8 + 8, since a tile of 4 cannot hide the latency of FMA.
	CMPQ CX, $16
	JEQ  tile8
	CMPQ CX, $8
	JEQ  tile8
	JLT  tile4
	LOAD(0, Y0, Y1, Y2, Y3)
	LOAD(32, Y4, Y5, Y6, Y7)
	LOAD(64, Y8, Y9, Y10, Y11)
	FIRST
	PCALIGN $32

loop12:
	VMOVUPD (BX), Y12
	VMOVUPD 32(BX), Y13
	VMOVUPD 64(BX), Y14
	ROW12(0, Y0, Y4, Y8)
	ROW12(8, Y1, Y5, Y9)
	ROW12(16, Y2, Y6, Y10)
	ROW12(24, Y3, Y7, Y11)
	NEXT
	JNZ  loop12
	STORE(0, Y0, Y1, Y2, Y3)
	STORE(32, Y4, Y5, Y6, Y7)
	STORE(64, Y8, Y9, Y10, Y11)
	ADDQ $96, DI
	ADDQ $96, SI
	SUBQ $12, CX
	JNZ  tile
	VZEROUPPER
	RET

tile8:
	LOAD(0, Y0, Y1, Y2, Y3)
	LOAD(32, Y4, Y5, Y6, Y7)
	FIRST

loop8:
	VMOVUPD (BX), Y12
	VMOVUPD 32(BX), Y13
	ROW8(0, Y0, Y4)
	ROW8(8, Y1, Y5)
	ROW8(16, Y2, Y6)
	ROW8(24, Y3, Y7)
	NEXT
	JNZ  loop8
	STORE(0, Y0, Y1, Y2, Y3)
	STORE(32, Y4, Y5, Y6, Y7)
	ADDQ $64, DI
	ADDQ $64, SI
	SUBQ $8, CX
	JNZ  tile8
	VZEROUPPER
	RET

tile4:
	LOAD(0, Y0, Y1, Y2, Y3)
	FIRST

loop4:
	VMOVUPD (BX), Y12
	ROW4(0, Y0)
	ROW4(8, Y1)
	ROW4(16, Y2)
	ROW4(24, Y3)
	NEXT
	JNZ loop4
	STORE(0, Y0, Y1, Y2, Y3)
	VZEROUPPER
	RET

// func multipliersVector(a, u *float64, stride int, scale *float64, depth int)
TEXT ·multipliersVector(SB), NOSPLIT, $0-40
	MOVQ a+0(FP), DI
	MOVQ u+8(FP), SI
	MOVQ stride+16(FP), DX
	MOVQ scale+24(FP), AX
	MOVQ depth+32(FP), CX

row:
	VBROADCASTSD (AX), Y0
	VMULPD       (SI), Y0, Y0
	VMOVUPD      Y0, (DI)
	ADDQ         $8, AX
	ADDQ         $32, DI
	LEAQ         (SI)(DX*8), SI
	DECQ         CX
	JNZ          row
	VZEROUPPER
	RET

// func complexMultipliersVector(a, u *float64, stride int, scale *float64, depth int)
TEXT ·complexMultipliersVector(SB), NOSPLIT, $0-40
	MOVQ   a+0(FP), DI
	MOVQ   u+8(FP), SI
	MOVQ   stride+16(FP), DX
	MOVQ   scale+24(FP), AX
	MOVQ   depth+32(FP), CX
	SHLQ   $3, DX
	VXORPD Y7, Y7, Y7

row:
	VBROADCASTF128 (SI), Y0
	VBROADCASTF128 (SI)(DX*1), Y1
	VSHUFPD        $12, Y1, Y0, Y2 // re₀ im₀ re₁ im₁
	VSHUFPD        $12, Y0, Y1, Y3 // im₀ re₀ im₁ re₁
	VBROADCASTSD   (AX), Y4
	VBROADCASTSD   8(AX), Y5
	VMULPD         Y5, Y3, Y3
	VFMADDSUB231PD Y4, Y2, Y3      // the two products
	VMOVUPD        Y3, (DI)
	VPERMILPD      $5, Y3, Y3
	VADDSUBPD      Y3, Y7, Y3      // the same times i
	VMOVUPD        Y3, 32(DI)
	ADDQ           $16, AX
	ADDQ           $64, DI
	LEAQ           (SI)(DX*2), SI
	DECQ           CX
	JNZ            row
	VZEROUPPER
	RET

// Four words from byte 24 − 8n of this table are a mask for the first n+1 lanes.
DATA lanes<>+0(SB)/8, $-1
DATA lanes<>+8(SB)/8, $-1
DATA lanes<>+16(SB)/8, $-1
DATA lanes<>+24(SB)/8, $-1
GLOBL lanes<>(SB), RODATA|NOPTR, $56

// func addVector(dst *float64, dstStride int, src *float64, srcStride, rows, width int)
TEXT ·addVector(SB), NOSPLIT, $0-48
	MOVQ    dst+0(FP), DI
	MOVQ    dstStride+8(FP), DX
	MOVQ    src+16(FP), SI
	MOVQ    srcStride+24(FP), BX
	MOVQ    rows+32(FP), R8
	MOVQ    width+40(FP), CX
	DECQ    CX
	MOVQ    CX, AX
	ANDQ    $3, AX
	SUBQ    AX, CX // the column of each row's last vector, which is masked
	NEGQ    AX
	LEAQ    lanes<>(SB), R9
	VMOVUPD 24(R9)(AX*8), Y1

row:
	XORQ  AX, AX
	TESTQ CX, CX
	JZ    last

whole:
	VMOVUPD (SI)(AX*8), Y0
	VADDPD  (DI)(AX*8), Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	ADDQ    $4, AX
	CMPQ    AX, CX
	JLT     whole

last:
	VANDPD  (SI)(CX*8), Y1, Y0
	VADDPD  (DI)(CX*8), Y0, Y0
	VMOVUPD Y0, (DI)(CX*8)
	LEAQ    (DI)(DX*8), DI
	LEAQ    (SI)(BX*8), SI
	DECQ    R8
	JNZ     row
	VZEROUPPER
	RET

// SUM leaves the sums of the lanes of r0 to r3 in the four lanes of r0.
#define SUM(r0, r1, r2, r3) \
	VHADDPD r1, r0, r0; VHADDPD r3, r2, r2; \
	VPERM2F128 $0x21, r2, r0, r1; VBLENDPD $12, r2, r0, r0; VADDPD r1, r0, r0

// func dotVector(out *[2][4]float64, u *float64, stride int, x, y *float64, width int)
TEXT ·dotVector(SB), NOSPLIT, $0-48
	MOVQ   u+8(FP), DI
	MOVQ   stride+16(FP), DX
	MOVQ   x+24(FP), AX
	MOVQ   y+32(FP), BX
	MOVQ   width+40(FP), CX
	SHLQ   $3, DX
	LEAQ   (DX)(DX*2), R8
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	VXORPD Y4, Y4, Y4
	VXORPD Y5, Y5, Y5
	VXORPD Y6, Y6, Y6
	VXORPD Y7, Y7, Y7
	LEAQ   -2048(DI), SI

columns:
	// Back substitution reads panels from last to first, which the processor does not foresee.
	SUBQ        $128, SI
	PREFETCHT0  (SI)
	PREFETCHT0  64(SI)
	LOAD(0, Y8, Y9, Y10, Y11)
	VMOVUPD     (AX), Y12
	VMOVUPD     (BX), Y13
	VFMADD231PD Y12, Y8, Y0
	VFMADD231PD Y12, Y9, Y1
	VFMADD231PD Y12, Y10, Y2
	VFMADD231PD Y12, Y11, Y3
	VFMADD231PD Y13, Y8, Y4
	VFMADD231PD Y13, Y9, Y5
	VFMADD231PD Y13, Y10, Y6
	VFMADD231PD Y13, Y11, Y7
	ADDQ        $32, DI
	ADDQ        $32, AX
	ADDQ        $32, BX
	SUBQ        $4, CX
	JNZ         columns
	SUM(Y0, Y1, Y2, Y3)
	SUM(Y4, Y5, Y6, Y7)
	MOVQ        out+0(FP), DI
	VMOVUPD     Y0, (DI)
	VMOVUPD     Y4, 32(DI)
	VZEROUPPER
	RET
