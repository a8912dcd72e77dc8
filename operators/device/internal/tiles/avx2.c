//go:build linux && amd64

// The operations for AVX2: 16 registers of 8 floats.
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma")))
#define INLINE static inline __attribute__((always_inline)) TARGET
#define TABLE oplab_avx2

enum { LANES = 8, MOST_VECTORS = 3 };
static const int most_rows[] = {0, 9, 6, 3};  // of a product's block, by its vectors
static int vectors_of_panel(long left) { return left == 1 || left == 3 ? left : 2; }
#define BLOCKS(X) UP_TO_9(X, 1) UP_TO_6(X, 2) UP_TO_3(X, 3)

typedef float vec __attribute__((vector_size(32)));
typedef struct {
  __m256i lanes;
  long count;
} mask;

INLINE mask first(long n) { return (mask){_mm256_cmpgt_epi32(_mm256_set1_epi32(n), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)), n}; }
INLINE vec all(float x) { return _mm256_set1_ps(x); }
INLINE vec load(const float *p) { return _mm256_loadu_ps(p); }
INLINE vec load_only(const float *p, mask m) { return _mm256_maskload_ps(p, m.lanes); }
INLINE void store(float *p, vec v) { _mm256_storeu_ps(p, v); }
INLINE void store_only(float *p, mask m, vec v) {  // of fewer than 8, in pieces: AMD's masked store is slow
  __m128 rest = _mm256_castps256_ps128(v);
  if (m.count & 4) _mm_storeu_ps(p, rest), p += 4, rest = _mm256_extractf128_ps(v, 1);
  if (!(m.count & 3)) return;
  if (m.count & 2) _mm_storel_pi((__m64 *)p, rest), p += 2, rest = _mm_movehl_ps(rest, rest);
  if (m.count & 1) _mm_store_ss(p, rest);
}
INLINE vec only(vec v, mask m) { return _mm256_and_ps(v, _mm256_castsi256_ps(m.lanes)); }
INLINE vec fused(vec a, vec b, vec c) { return _mm256_fmadd_ps(a, b, c); }
INLINE vec larger(vec a, vec b) { return _mm256_max_ps(a, b); }
INLINE vec smaller(vec a, vec b) { return _mm256_min_ps(a, b); }
INLINE vec magnitude(vec x) { return _mm256_andnot_ps(all(-0.0f), x); }
INLINE vec if_positive(vec x, vec yes, vec no) { return _mm256_blendv_ps(no, yes, _mm256_cmp_ps(x, all(0), _CMP_GT_OQ)); }
INLINE __m256 narrow(vec v) { return v; }

#include "operations.h"
