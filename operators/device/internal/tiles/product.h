// c = a·b + addend, a block of registers at a time. The operands are already in cache, so nothing is packed.

#define UNROLLED _Pragma("GCC unroll 9")

// panel is so many blocks of one height, one below the other.
typedef struct {
  const float *a, *b, *addend;
  float *c;
  int64_t a_row, a_step, b_stride, addend_stride, c_stride, k;
  int64_t plain;  // so many rows of b can be read past their ends
  int64_t last;   // columns in the last vector
  ahead *ahead;
} panel;

enum { LINE = 64 };

INLINE void multiply_blocks(panel *p, int64_t count, const int rows, const int vectors) {
  const int64_t a_row = p->a_row, a_step = p->a_step, b_stride = p->b_stride, pairs = p->plain / 2;
  ahead *const scout = p->ahead;
  for (; count > 0; count--) {
    vec sum[9][MOST_VECTORS], right[MOST_VECTORS];
    const float *a = p->a, *b = p->b;
    p->a += rows * a_row;
    UNROLLED for (int r = 0; r < rows; r++) UNROLLED for (int v = 0; v < vectors; v++) sum[r][v] = all(0);
#define TERM(read)                                                                                     \
  UNROLLED for (int v = 0; v < vectors; v++) right[v] = v < vectors - 1 ? load(b + v * LANES) : read; \
  UNROLLED for (int r = 0; r < rows; r++) {                                                            \
    vec left = all(a[r * a_row]);                                                                      \
    UNROLLED for (int v = 0; v < vectors; v++) sum[r][v] = fused(left, right[v], sum[r][v]);          \
  }                                                                                                    \
  a += a_step, b += b_stride;
    // Every two terms ask for one line of the cache.
    if (scout->left == 0 && scout->room > 0) scout->next_row(scout);
    const int64_t bytes = scout->room <= 0 ? 0 : scout->left < pairs * LINE ? scout->left : pairs * LINE;
    const char *line = bytes ? scout->at : (const char *)b, *const final = line + bytes - 1;
    scout->at += bytes, scout->left -= bytes, scout->room -= bytes;
    __builtin_prefetch(final, 0, 2);
    for (int64_t k = pairs; k > 0; k--, line += LINE) {
      __builtin_prefetch(line < final ? line : final, 0, 2);
      TERM(load(b + v * LANES))
      TERM(load(b + v * LANES))
    }
    const mask last = first(p->last);
    for (int64_t k = p->k - 2 * pairs; k > 0; k--) { TERM(load_only(b + v * LANES, last)) }
#undef TERM

    const float *addend = p->addend;
    if (addend != NULL) {
      UNROLLED for (int r = 0; r < rows; r++, addend += p->addend_stride) {
        UNROLLED for (int v = 0; v < vectors; v++) sum[r][v] += v < vectors - 1 ? load(addend + v * LANES) : load_only(addend + v * LANES, last);
      }
      p->addend = addend;
    }
    float *c = p->c;
    const int64_t c_stride = p->c_stride;
    p->c += rows * c_stride;
#define STORE(write)                                                                    \
  UNROLLED for (int r = 0; r < rows; r++, c += c_stride) {                              \
    UNROLLED for (int v = 0; v < vectors - 1; v++) store(c + v * LANES, sum[r][v]);     \
    write;                                                                              \
  }
    if (p->last == LANES) STORE(store(c + (vectors - 1) * LANES, sum[r][vectors - 1]))
    else if (p->last == 4) STORE(store_only(c + (vectors - 1) * LANES, first(4), sum[r][vectors - 1]))
    else STORE(store_only(c + (vectors - 1) * LANES, last, sum[r][vectors - 1]))
  }
}

#define UP_TO_3(X, v) X(1, v) X(2, v) X(3, v)
#define UP_TO_6(X, v) UP_TO_3(X, v) X(4, v) X(5, v) X(6, v)
#define UP_TO_9(X, v) UP_TO_6(X, v) X(7, v) X(8, v) X(9, v)
#define DEFINE(r, v) static TARGET void blocks_##r##_##v(panel *p, int64_t count) { multiply_blocks(p, count, r, v); }
#define LIST(r, v) [v][r] = blocks_##r##_##v,

BLOCKS(DEFINE)
static void (*const blocks[MOST_VECTORS + 1][10])(panel *, int64_t) = {BLOCKS(LIST)};

static TARGET void some_terms(const task *t, int64_t from, int64_t terms) {
  const int sum = from == 0 ? ADDEND : 0;
  panel p = {.a_row = t->setting ? 1 : t->stride[1], .a_step = t->setting ? t->stride[1] : 1, .k = terms,
             .b_stride = t->stride[2], .addend_stride = t->stride[sum], .c_stride = t->stride[0], .ahead = t->ahead};
  for (int64_t column = 0, vectors; column < t->n; column += vectors * LANES) {
    int64_t left = (t->n - column + LANES - 1) / LANES;
    vectors = vectors_of_panel(left);
    p.last = vectors < left ? LANES : t->n - column - (vectors - 1) * LANES;
    p.plain = p.last == LANES ? terms : terms - (LANES - p.last + p.b_stride - 1) / p.b_stride;
    if (p.plain < 0) p.plain = 0;
    p.a = t->at[1] + from * p.a_step, p.b = t->at[2] + from * p.b_stride + column;
    p.addend = t->at[sum] ? t->at[sum] + column : NULL, p.c = t->at[0] + column;
    // Blocks of nearly equal height, since a low one is slow.
    const int count = (t->m + most_rows[vectors] - 1) / most_rows[vectors], low = t->m / count, high = t->m % count;
    if (high > 0) blocks[vectors][low + 1](&p, high);
    blocks[vectors][low](&p, count - high);
  }
}

// These keep a panel of b in the first-level cache, and beside it the lines that a transposed a takes.
enum { MOST_TERMS = 160, MOST_TRANSPOSED_TERMS = 104 };

static TARGET void all_terms(const task *t) {
  const int64_t most = t->setting ? MOST_TRANSPOSED_TERMS : MOST_TERMS, runs = (t->k + most - 1) / most, terms = (t->k + runs - 1) / runs;
  for (int64_t from = 0; from < t->k; from += terms) some_terms(t, from, t->k - from < terms ? t->k - from : terms);
}

// edge_by_rows is the last few columns of aᵀ·b, as the rows of bᵀ·a.
enum { EDGE = 4, MOST_EDGE_ROWS = 256 };
static TARGET void edge_by_rows(const task *t, int64_t from) {
  float edge[EDGE][MOST_EDGE_ROWS];
  all_terms(&(task){t->n - from, t->m, t->k, 1, {edge[0], t->at[2] + from, t->at[1]}, {MOST_EDGE_ROWS, t->stride[2], t->stride[1]}, t->ahead});
  for (int64_t i = 0; i < t->m; i++) {
    for (int64_t j = from; j < t->n; j++) t->at[0][i * t->stride[0] + j] = edge[j - from][i] + (t->at[ADDEND] ? t->at[ADDEND][i * t->stride[ADDEND] + j] : 0);
  }
}

// edge_by_pairs is the last four columns of a·b, for an even k. A vector has two terms of each.
INLINE void edge_by_pairs(const task *t, const __m256 *pairs, int64_t row, const int rows) {
  const int64_t from = t->n - EDGE, a_row = t->stride[1];
  const float *a = t->at[1] + row * a_row;
  __m256 sum[8] = {0};
  for (int64_t k = t->k / 2; k > 0; k--, a += 2, pairs++) {
    UNROLLED for (int r = 0; r < rows; r++) sum[r] = _mm256_fmadd_ps((__m256)_mm256_broadcast_sd((const double *)(a + r * a_row)), *pairs, sum[r]);
  }
  float *c = t->at[0] + row * t->stride[0] + from;
  const float *addend = t->at[ADDEND];
  const int64_t c_stride = t->stride[0], addend_stride = t->stride[ADDEND];
  UNROLLED for (int r = 0; r < rows; r++) {
    __m128 low = _mm256_castps256_ps128(sum[r]), high = _mm256_extractf128_ps(sum[r], 1);
    __m128 y = _mm_shuffle_ps(low, high, 0x88) + _mm_shuffle_ps(low, high, 0xdd);
    if (addend != NULL) y += _mm_loadu_ps(addend + (row + r) * addend_stride + from);
    _mm_storeu_ps(c + r * c_stride, y);
  }
}

// With a setting of 1, a is read transposed. A few columns over, as at a width of 36, would waste most of a vector.
static TARGET void product(const task *t) {
  task most = *t;
  const int64_t over = t->n % LANES;
  if (t->setting && over > 0 && over <= EDGE && t->n > over && t->k >= 64 && t->m >= 2 * LANES && t->m <= MOST_EDGE_ROWS) {
    edge_by_rows(t, most.n -= over);
  } else if (!t->setting && over == EDGE && t->n > over && t->k % 2 == 0 && t->k >= 16 && t->k <= MOST_TERMS && t->m >= 16) {
    __m256 pairs[MOST_TERMS / 2];
    most.n -= over;
    for (int64_t k = 0; k < t->k; k += 2) {
      const __m128 even = _mm_loadu_ps(t->at[2] + k * t->stride[2] + most.n), odd = _mm_loadu_ps(t->at[2] + (k + 1) * t->stride[2] + most.n);
      pairs[k / 2] = _mm256_set_m128(_mm_unpackhi_ps(even, odd), _mm_unpacklo_ps(even, odd));
    }
    all_terms(&most);
    int64_t row = 0;
    for (; row + 8 <= t->m; row += 8) edge_by_pairs(t, pairs, row, 8);
    for (; row + 2 <= t->m; row += 2) edge_by_pairs(t, pairs, row, 2);
    if (row < t->m) edge_by_pairs(t, pairs, row, 1);
    return;
  }
  all_terms(&most);
}
