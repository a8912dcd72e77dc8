// A layer norm and its gradient. They take four rows at once, which share their loops and their sums across a vector.

#define OPERAND(slot) \
  float *const at##slot = t->at[slot]; \
  const int64_t stride##slot = t->stride[slot]
#define AT(slot) (at##slot + (i + f) * stride##slot)
#define EACH_ROW(...) UNROLLED for (int f = 0; f < rows; f++) { __VA_ARGS__; }
#define IN_FOURS(call)                             \
  do {                                             \
    int64_t i = 0;                                 \
    for (const int rows = 4; i + 4 <= t->m; i += 4) call; \
    for (const int rows = 1; i < t->m; i++) call;  \
  } while (0)

INLINE __m128 totals(const vec v[4]) {
  const __m256 quarters = _mm256_hadd_ps(_mm256_hadd_ps(narrow(v[0]), narrow(v[1])), _mm256_hadd_ps(narrow(v[2]), narrow(v[3])));
  return _mm256_castps256_ps128(quarters) + _mm256_extractf128_ps(quarters, 1);
}

// A norm takes FEW rows through one pass before the next, so that no pass waits for a sum. With a k of 1 the rows are centred already.
enum { FEW = 16 };

INLINE void row_means(const task *t, int64_t i, const int rows, float *means) {
  OPERAND(1);
  vec sums[4] = {0};
  ALONG(t->n, EACH_ROW(sums[f] += GET(AT(1))));
  _mm_storeu_ps(means + i, totals(sums) * (1.0f / t->n));
}

INLINE void row_factors(const task *t, int64_t i, const int rows, const float *means, float *factors) {
  OPERAND(1);
  vec squares[4] = {0}, mean[4];
  float epsilon;
  memcpy(&epsilon, &t->setting, sizeof epsilon);
  EACH_ROW(mean[f] = all(means[i + f]))
  ALONG(t->n, EACH_ROW(vec d = KEPT(GET(AT(1)) - mean[f]); squares[f] = fused(d, d, squares[f])));
  _mm_storeu_ps(factors + i, 1.0f / _mm_sqrt_ps(totals(squares) * (1.0f / t->n) + epsilon));
}

INLINE void unit_rows(const task *t, int64_t i, const int rows, const float *means, const float *factors) {
  OPERAND(0); OPERAND(1); OPERAND(4); OPERAND(5);
  const int64_t n = t->n;
  const float *scale = t->at[2], *shift = t->at[3];
  vec mean[4], factor[4];
  EACH_ROW(mean[f] = all(means[i + f]), factor[f] = all(factors[i + f]))
  if (at5) EACH_ROW(*AT(5) = factors[i + f])
#define UNIT(...) EACH_ROW(vec y = (GET(AT(1)) - mean[f]) * factor[f]; __VA_ARGS__)
  if (!scale) ALONG(n, UNIT(PUT(AT(0), y)));
  else if (!at4) ALONG(n, vec a = GET(scale), b = GET(shift); UNIT(PUT(AT(0), fused(y, a, b))));
  else ALONG(n, vec a = GET(scale), b = GET(shift); UNIT(PUT(AT(4), y); PUT(AT(0), fused(y, a, b))));
}

// EACH_FEW runs a body with t for the next few rows of a task.
#define EACH_FEW(whole, ...)                                                                                       \
  task few = *(whole), *const t = &few;                                                                            \
  for (int64_t left = (whole)->m; left > 0; left -= FEW) {                                                         \
    few.m = left < FEW ? left : FEW;                                                                               \
    __VA_ARGS__;                                                                                                   \
    UNROLLED for (int slot = 0; slot < OPERANDS; slot++) if (few.at[slot]) few.at[slot] += few.m * few.stride[slot]; \
  }

static TARGET void norm(const task *whole) {
  EACH_FEW(whole, {
    float means[FEW + 3] = {0}, factors[FEW + 3];
    if (!t->k) IN_FOURS(row_means(t, i, rows, means));
    IN_FOURS(row_factors(t, i, rows, means, factors));
    IN_FOURS(unit_rows(t, i, rows, means, factors));
  })
}

// With h = g·scale and y the unit row, dx = r·(h − mean h − y·mean(h·y)) + addend. The mean of h is left out with a k of 1.
#define SCALE (t->at[2] ? GET(t->at[2]) : all(1))

INLINE void back_sums(const task *t, int64_t i, const int rows, float *means, float *alongs) {
  OPERAND(1); OPERAND(4);
  vec sums[4] = {0}, along[4] = {0};
  ALONG(t->n, vec scale = SCALE; EACH_ROW(vec h = GET(AT(1)) * scale; sums[f] += h; along[f] = fused(h, GET(AT(4)), along[f])));
  _mm_storeu_ps(means + i, totals(sums) * (t->k ? 0 : -1.0f / t->n));
  _mm_storeu_ps(alongs + i, totals(along) * (-1.0f / t->n));
}

INLINE void back_rows(const task *t, int64_t i, const int rows, const float *means, const float *alongs) {
  OPERAND(0); OPERAND(1); OPERAND(3); OPERAND(4); OPERAND(5);
  vec mean[4], along[4], r[4];
  EACH_ROW(mean[f] = all(means[i + f]), along[f] = all(alongs[i + f]), r[f] = all(*AT(5)))
#define BACK(...) ALONG(t->n, vec scale = SCALE; EACH_ROW(vec d = fused(along[f], GET(AT(4)), fused(GET(AT(1)), scale, mean[f])); PUT(AT(0), __VA_ARGS__)))
  if (at3) BACK(fused(d, r[f], GET(AT(3))));
  else BACK(d * r[f]);
}

static TARGET void norm_back(const task *whole) {
  EACH_FEW(whole, {
    float means[FEW + 3], alongs[FEW + 3];
    IN_FOURS(back_sums(t, i, rows, means, alongs));
    IN_FOURS(back_rows(t, i, rows, means, alongs));
  })
}
