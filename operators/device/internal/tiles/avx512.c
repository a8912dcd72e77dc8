//go:build linux && amd64

// The operations for AVX-512: 32 registers of 16 floats.
#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,avx2,fma")))
#define INLINE static inline __attribute__((always_inline)) TARGET
#define TABLE oplab_avx512

enum { LANES = 16, MOST_VECTORS = 4 };
static const int most_rows[] = {0, 9, 9, 8, 6};  // of a product's block, by its vectors
static int vectors_of_panel(long left) { return left <= 4 ? left : left % 3 != 0 && left % 4 == 0 ? 4 : 3; }
#define BLOCKS(X) UP_TO_9(X, 1) UP_TO_9(X, 2) UP_TO_6(X, 3) X(7, 3) X(8, 3) UP_TO_6(X, 4)

typedef float vec __attribute__((vector_size(64)));
typedef __mmask16 mask;

INLINE mask first(long n) { return (1 << n) - 1; }
INLINE vec all(float x) { return _mm512_set1_ps(x); }
INLINE vec load(const float *p) { return _mm512_loadu_ps(p); }
INLINE vec load_only(const float *p, mask m) { return _mm512_maskz_loadu_ps(m, p); }
INLINE void store(float *p, vec v) { _mm512_storeu_ps(p, v); }
INLINE void store_only(float *p, mask m, vec v) { _mm512_mask_storeu_ps(p, m, v); }
INLINE vec only(vec v, mask m) { return _mm512_maskz_mov_ps(m, v); }
INLINE vec fused(vec a, vec b, vec c) { return _mm512_fmadd_ps(a, b, c); }
INLINE vec larger(vec a, vec b) { return _mm512_max_ps(a, b); }
INLINE vec smaller(vec a, vec b) { return _mm512_min_ps(a, b); }
INLINE vec magnitude(vec x) { return _mm512_abs_ps(x); }
INLINE vec if_positive(vec x, vec yes, vec no) { return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(x, all(0), _CMP_GT_OQ), no, yes); }
INLINE __m256 narrow(vec v) { return _mm512_castps512_ps256(v) + (__m256)_mm512_extractf64x4_pd((__m512d)v, 1); }  // its halves, added

#include "operations.h"
