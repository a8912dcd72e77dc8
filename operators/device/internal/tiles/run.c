//go:build linux && amd64

// Runs a program's parts on the calling thread, and on any that the pool lends in time.
#include <immintrin.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "program.h"

// A helper may start after the call has returned, so it touches nothing else before it has a part.
typedef struct {
  const program *program;
  const operation *operations;
  float *const *buffers;
  int64_t parts;
  atomic_long taken, done, workers, holders;
} job;

static const phase *after(const phase *p) { return (const phase *)(p->instructions + p->count); }

static int64_t resolve(int64_t size, int64_t rows) { return size < 0 ? -size * rows : size; }

// position is an instruction on a tile.
typedef struct {
  int64_t tile, group, row, rows;
  const instruction *instruction;
} position;

static position start_of(const phase *p, int64_t tile) {
  int64_t each = (p->rows + p->tile - 1) / p->tile, row = tile % each * p->tile;
  return (position){tile, tile / each, row, p->rows - row < p->tile ? p->rows - row : p->tile, p->instructions};
}

static void advance(const phase *p, position *at) {
  if (++at->instruction == p->instructions + p->count) *at = start_of(p, at->tile + 1);
}

// runner is one thread's way through a part, with the scout that goes before it.
typedef struct {
  ahead ahead;
  const phase *phase;
  float *const *buffers, *local;
  int64_t part, end;
  position scout;
  int64_t slot, rows_left, row_bytes, gap;  // of the scout's operand
} runner;

static float *address(const runner *r, const position *at, const operand *o) {
  float *base = o->buffer == LOCAL_BUFFER ? r->local : r->buffers[o->buffer];
  return base ? base + o->offset + at->group * o->per_group + at->row * o->per_row + r->part * o->per_part : NULL;
}

// LEAD is how far the scout may go ahead, in bytes: a part of the second-level cache.
enum { LEAD = 160 << 10 };

static void next_row(ahead *a) {
  runner *r = (runner *)a;
  a->at += r->gap;
  while (r->rows_left == 0) {
    if (++r->slot == OPERANDS) r->slot = 0, advance(r->phase, &r->scout);
    if (r->scout.tile >= r->end) {
      a->room = INT64_MIN / 2;
      return;
    }
    const operand *o = &r->scout.instruction->operands[r->slot];
    if (o->rows == 0) continue;
    a->at = (const char *)address(r, &r->scout, o);
    r->rows_left = resolve(o->rows, r->scout.rows), r->row_bytes = resolve(o->columns, r->scout.rows) * sizeof(float);
    r->gap = resolve(o->stride, r->scout.rows) * sizeof(float) - r->row_bytes;
    if (r->gap == 0) r->row_bytes *= r->rows_left, r->rows_left = 1;
  }
  r->rows_left--, a->left = r->row_bytes;
}

// reach is called as an instruction begins. Its operands no longer count as ahead, and a scout that is late leaves them out.
static void reach(runner *r, const position *at) {
  if (r->scout.tile < at->tile || (r->scout.tile == at->tile && r->scout.instruction <= at->instruction)) {
    r->scout = *at, r->slot = OPERANDS - 1, r->rows_left = r->ahead.left = 0, r->ahead.room = LEAD;
    return;
  }
  for (const operand *o = at->instruction->operands; o < at->instruction->operands + OPERANDS; o++) {
    r->ahead.room += resolve(o->rows, at->rows) * resolve(o->columns, at->rows) * sizeof(float);
  }
}

// first_tile makes parts shorter and shorter, so that the threads end together.
static int64_t first_tile(const phase *p, int64_t part) {
  int64_t each = (p->rows + p->tile - 1) / p->tile, unit = p->whole ? each : 1, spare = p->groups * each / unit - p->parts;
  return (part + spare * part * (2 * p->parts - part) / (p->parts * p->parts)) * unit;
}

static void run_part(const job *j, const phase *p, int64_t part, float *local) {
  const position first = start_of(p, first_tile(p, part));
  runner r = {{.next_row = next_row}, p, j->buffers, local, part, first_tile(p, part + 1), first, 0, 0, 0, 0};
  for (position at = first; at.tile < r.end; advance(p, &at)) {
    const instruction *i = at.instruction;
    int fresh[] = {[FIRST_OF_PART] = at.tile == first.tile, [FIRST_OF_GROUP] = at.row == 0, [FIRST_GROUP] = at.group == first.group};
    task t = {resolve(i->m, at.rows), resolve(i->n, at.rows), resolve(i->k, at.rows), i->setting, {0}, {0}, &r.ahead};
    for (int slot = 0; slot < OPERANDS; slot++) {
      t.at[slot] = address(&r, &at, &i->operands[slot]), t.stride[slot] = resolve(i->operands[slot].stride, at.rows);
    }
    if (fresh[i->fresh]) t.at[ADDEND] = NULL;
    reach(&r, &at);
    j->operations[i->operation](&t);
  }
}

static void await(job *j, int64_t done) {
  for (int spins = 0; atomic_load(&j->done) < done; spins++) {
    if (spins < 1000) _mm_pause();
    else sched_yield();
  }
}

static void work(job *j) {
  enum { FLUSH_DENORMALS = 0x8040 };  // as XLA's own code does, on whichever thread
  unsigned modes = _mm_getcsr();
  _mm_setcsr(modes | FLUSH_DENORMALS);
  int64_t worker = atomic_fetch_add(&j->workers, 1), start = 0, needed = 0;
  const phase *p = NULL;
  for (int64_t part; (part = atomic_fetch_add(&j->taken, 1)) < j->parts; atomic_fetch_add(&j->done, 1)) {
    const program *whole = j->program;
    for (p = p ? p : &whole->first; part >= start + p->parts;) {
      start += p->parts;
      if (p = after(p), p->waits) needed = start;
    }
    await(j, needed);
    run_part(j, p, part - start, j->buffers[whole->scratch] + whole->local_offset + worker * whole->local_size);
  }
  _mm_setcsr(modes);
}

static void release(job *j) {
  if (atomic_fetch_sub(&j->holders, 1) == 1) free(j);
}

static void help(void *j) {
  work(j);
  release(j);
}

void oplab_run(const program *p, const operation *operations, float *const buffers[MOST_BUFFERS], pool helpers) {
  job alone = {p, operations, buffers, 0, 0, 0, 0, 1};
  const phase *next = &p->first;
  for (int i = 0; i < p->phases; i++, next = after(next)) alone.parts += next->parts;
  job *j = p->workers > 1 ? malloc(sizeof *j) : NULL;
  if (j == NULL) return work(&alone);
  *j = alone;
  for (int i = 1; i < p->workers; i++) {
    atomic_fetch_add(&j->holders, 1);
    if (!helpers.lend(helpers.owner, help, j)) atomic_fetch_sub(&j->holders, 1);
  }
  work(j);
  await(j, j->parts);
  release(j);
}
