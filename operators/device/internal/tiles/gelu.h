// GELU(x) = max(x, 0) − s·Q(s), for s = |x| and Q = 1 − Φ. Q is 1/p(s)⁸, in the manner of Abramowitz and Stegun's 26.2.19, and the
// slope at −s is Q·g(s). Both polynomials are minimax fits of the absolute error: 2e-7 in the value, and 1e-6 in the slope.

// Each step is taken for several vectors at once, since one alone would wait on its own results.
#define STEP(...) UNROLLED for (int v = 0; v < count; v++) { __VA_ARGS__; }
#define HORNER(p, c) STEP(p[v] = fused(p[v], s[v], all(c)))
enum { TOGETHER = 4 };

INLINE void gelu_of(const float *x, float *y, float *slope, const int count) {
  vec s[TOGETHER], q[TOGETHER], g[TOGETHER];
  STEP(s[v] = smaller(magnitude(load(x + v * LANES)), all(12)), q[v] = all(3.01657678e-6f), g[v] = all(1.24848666e-4f))
  HORNER(q, -1.59366427e-5f) HORNER(q, 9.44311323e-5f) HORNER(q, 1.532686e-4f) HORNER(q, 1.02285563e-3f)
  HORNER(q, 9.40607209e-3f) HORNER(q, 0.0488283597f) HORNER(q, 0.108760968f) HORNER(q, 1.09050775f)
  STEP(q[v] *= q[v]) STEP(q[v] *= q[v]) STEP(q[v] = all(1) / (q[v] * q[v]))
  if (slope != NULL) {
    HORNER(g, -2.57496512e-3f) HORNER(g, 0.0221729167f) HORNER(g, -0.110810742f) HORNER(g, -0.636108935f) HORNER(g, -0.797937572f) HORNER(g, 1.00000083f)
    STEP(g[v] *= q[v]; store(slope + v * LANES, if_positive(load(x + v * LANES), all(1) - g[v], g[v])))
  }
  STEP(store(y + v * LANES, fused(-s[v], q[v], larger(all(0), load(x + v * LANES)))))
}

static TARGET void gelu(const task *t) {
  const int dense = t->stride[0] == t->n && t->stride[1] == t->n && (t->at[4] == NULL || t->stride[4] == t->n);
  const int64_t m = dense ? 1 : t->m, n = dense ? t->m * t->n : t->n;
  for (int64_t i = 0; i < m; i++) {
    float *y = ROW(0), *x = ROW(1), *slope = ROW(4);
    int64_t done = 0;
    for (; slope == NULL && done + TOGETHER * LANES <= n; done += TOGETHER * LANES) gelu_of(x + done, y + done, NULL, TOGETHER);
    for (; slope != NULL && done + TOGETHER * LANES <= n; done += TOGETHER * LANES) gelu_of(x + done, y + done, slope + done, TOGETHER);
    ALONG(n - done, {
      float values[LANES], slopes[LANES];
      store(values, GET(x + done));
      gelu_of(values, values, slopes, 1);
      PUT(y + done, load(values));
      if (slope != NULL) PUT(slope + done, load(slopes));
    });
  }
}
