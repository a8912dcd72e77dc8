// The operations of a program, written once for any width of vector.
#include <stddef.h>
#include <string.h>

#include "program.h"

#include "product.h"

// ALONG runs a body on each vector of a row of n floats. In it, GET and PUT read and write that vector of any row.
#define ALONG(n, ...)                                               \
  do {                                                              \
    int64_t j = 0;                                                  \
    for (const int full = 1; j + LANES <= (n); j += LANES) {        \
      const mask part = first(LANES);                               \
      __VA_ARGS__;                                                  \
    }                                                               \
    if (j < (n)) {                                                  \
      const int full = 0;                                           \
      const mask part = first((n) - j);                             \
      __VA_ARGS__;                                                  \
    }                                                               \
  } while (0)
#define GET(row) (full ? load((row) + j) : load_only((row) + j, part))
#define PUT(row, value) (full ? store((row) + j, value) : store_only((row) + j, part, value))
#define KEPT(value) (full ? (value) : only(value, part))
#define ROW(slot) (t->at[slot] ? t->at[slot] + i * t->stride[slot] : NULL)

// ENTRYWISE defines an operation on each entry, with a, b and c for operands 1 to 3. Rows that touch count as one.
#define ENTRYWISE(name, ...)                                                                         \
  static TARGET void name(const task *t) {                                                           \
    int dense = 1;                                                                                   \
    for (int slot = 0; slot < OPERANDS; slot++) dense &= !t->at[slot] || t->stride[slot] == t->n;    \
    const int64_t m = dense ? 1 : t->m, n = dense ? t->m * t->n : t->n;                              \
    for (int64_t i = 0; i < m; i++) {                                                                \
      __attribute__((unused)) float *out = ROW(0), *a = ROW(1), *b = ROW(2), *c = ROW(3), *second = ROW(4); \
      ALONG(n, __VA_ARGS__);                                                                         \
    }                                                                                                \
  }

ENTRYWISE(copy, PUT(out, c ? GET(a) + GET(c) : GET(a)))
ENTRYWISE(subtract, PUT(out, (a ? GET(a) : all(0)) - GET(b)))
ENTRYWISE(multiply, PUT(out, fused(GET(a), GET(b), c ? GET(c) : all(0))))
ENTRYWISE(relu, PUT(out, larger(all(0), GET(a))))  // in this order a NaN comes through
ENTRYWISE(relu_back, PUT(out, if_positive(GET(b), GET(a), all(0)) + (c ? GET(c) : all(0))))

#include "norm.h"

// Of m rows, those that lie i above and below row k are a pair, counted round the end. A row that is its own pair counts as the lower one.
#define EACH_PAIR(...)                                                                       \
  for (int64_t pair = 0, n = t->n; pair <= t->m / 2; pair++) {                               \
    const int64_t upper = t->k + pair - (t->k + pair < t->m ? 0 : t->m), lower = t->k - pair + (pair <= t->k ? 0 : t->m); \
    __VA_ARGS__;                                                                             \
  }
#define OF(slot, row) (t->at[slot] + (row) * t->stride[slot])

// With a setting of 1, a ReLU comes first.
static TARGET void fold(const task *t) {
  const vec floor = all(t->setting ? 0 : -__builtin_inff());
  EACH_PAIR({
    float *sum = OF(0, pair), *difference = OF(4, pair), *a = OF(1, upper), *b = OF(1, lower);
    if (a == b) ALONG(n, vec y = larger(floor, GET(b)); PUT(sum, y); PUT(difference, -y));
    else ALONG(n, vec x = larger(floor, GET(a)), y = larger(floor, GET(b)); PUT(sum, x + y); PUT(difference, x - y));
  })
}

static TARGET void unfold(const task *t) {
  EACH_PAIR({
    float *a = OF(0, upper), *b = OF(0, lower), *even = OF(1, pair), *odd = OF(2, pair);
    if (t->at[ADDEND] == NULL) {
      ALONG(n, vec x = GET(even), y = GET(odd); PUT(a, x + y); PUT(b, x - y));
    } else {
      const float *above = OF(ADDEND, upper), *below = OF(ADDEND, lower);
      ALONG(n, vec x = GET(even), y = GET(odd), p = GET(above), q = GET(below); PUT(a, x + y + p); PUT(b, x - y + q));
    }
  })
}

static TARGET void column_sums(const task *t) {
  const float *a = t->at[1], *b = t->at[2], *addend = t->at[ADDEND];
  const int64_t m = t->m, a_stride = t->stride[1], b_stride = t->stride[2];
#define TERM(i, sum) sum = b ? fused(GET(a + (i) * a_stride), GET(b + (i) * b_stride), sum) : GET(a + (i) * a_stride) + sum
  ALONG(t->n, {
    vec sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= m; i += 4) TERM(i, sums[0]), TERM(i + 1, sums[1]), TERM(i + 2, sums[2]), TERM(i + 3, sums[3]);
    for (; i < m; i++) TERM(i, sums[0]);
    PUT(t->at[0], (sums[0] + sums[1]) + (sums[2] + sums[3]) + (addend ? GET(addend) : all(0)));
  });
}

// Each 2k channels are two halves (a, b), which turn by the angle of the tables' second half, times the setting.
static TARGET void turn(const task *t) {
  const int64_t k = t->k;
  const vec sense = all(t->setting);
  for (int64_t i = 0; i < t->m; i++) {
    for (int64_t start = 0; start < t->n; start += 2 * k) {
      float *out = ROW(0) + start, *x = ROW(1) + start, *cosines = ROW(2) + start + k, *sines = ROW(4) + start + k;
      ALONG(k, {
        vec a = GET(x), b = GET(x + k), c = GET(cosines), s = GET(sines) * sense;
        PUT(out, fused(a, c, -b * s));
        PUT(out + k, fused(b, c, a * s));
      });
    }
  }
}

// Operand 1 is m×n. It goes in pieces of 8 rows and 4 columns, and the edges entry by entry.
static TARGET void transpose(const task *t) {
  const int64_t m = t->m, n = t->n, from = t->stride[1], to = t->stride[0];
  const float *a = t->at[1];
  float *out = t->at[0];
  for (int64_t i = 0; i + 8 <= m; i += 8) {
    for (int64_t j = 0; j + 4 <= n; j += 4) {
      __m256 r[4];
      UNROLLED for (int k = 0; k < 4; k++) {
        r[k] = _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(a + (i + k) * from + j)), _mm_loadu_ps(a + (i + k + 4) * from + j), 1);
      }
      __m256 low01 = _mm256_unpacklo_ps(r[0], r[1]), low23 = _mm256_unpacklo_ps(r[2], r[3]);
      __m256 high01 = _mm256_unpackhi_ps(r[0], r[1]), high23 = _mm256_unpackhi_ps(r[2], r[3]);
      _mm256_storeu_ps(out + j * to + i, _mm256_shuffle_ps(low01, low23, 0x44));
      _mm256_storeu_ps(out + (j + 1) * to + i, _mm256_shuffle_ps(low01, low23, 0xee));
      _mm256_storeu_ps(out + (j + 2) * to + i, _mm256_shuffle_ps(high01, high23, 0x44));
      _mm256_storeu_ps(out + (j + 3) * to + i, _mm256_shuffle_ps(high01, high23, 0xee));
    }
  }
  for (int64_t i = 0; i < m; i++) {
    for (int64_t j = i < m / 8 * 8 ? n / 4 * 4 : 0; j < n; j++) out[j * to + i] = a[i * from + j];
  }
}

#include "gelu.h"

const operation TABLE[OPERATIONS] = {
    [PRODUCT] = product, [COPY] = copy, [TRANSPOSE] = transpose, [SUBTRACT] = subtract,
    [MULTIPLY] = multiply, [GELU] = gelu, [RELU] = relu, [RELU_BACK] = relu_back, [NORM] = norm,
    [NORM_BACK] = norm_back, [COLUMN_SUMS] = column_sums, [TURN] = turn, [FOLD] = fold, [UNFOLD] = unfold,
};
