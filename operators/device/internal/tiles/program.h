// A kernel is a small program that operators/internal/kernels writes and these files run.
// It is a list of phases. Each phase cuts rows into tiles that fit the cache, and runs its
// instructions on every tile. All numbers are int64, and all lengths count floats.
#include <stdint.h>

// In the order of the same names in operators/internal/kernels, which says what each does.
enum { PRODUCT, COPY, TRANSPOSE, SUBTRACT, MULTIPLY, GELU, RELU, RELU_BACK, NORM, NORM_BACK, COLUMN_SUMS, TURN, FOLD, UNFOLD, OPERATIONS };
enum { NEVER, FIRST_OF_PART, FIRST_OF_GROUP, FIRST_GROUP };
enum { NO_BUFFER, LOCAL_BUFFER, FIRST_BUFFER };
enum { OPERANDS = 6, ADDEND = 3, MOST_BUFFERS = 64 };

// A size or a stride below 0 stands for so many times the tile's rows.
typedef struct {
  int64_t buffer, offset, per_group, per_row, per_part, stride;
  int64_t rows, columns;  // 0 unless it is to be fetched ahead
} operand;

typedef struct {
  int64_t operation, m, n, k, setting;
  int64_t fresh;  // on which tiles the addend is left out
  operand operands[OPERANDS];
} instruction;

typedef struct {
  int64_t groups, rows, tile;  // the rows are those of one group
  int64_t parts;               // each is a run of tiles, which one thread takes in order
  int64_t whole;               // whether parts end only where groups do
  int64_t waits;               // whether it needs the phases before it
  int64_t count;
  instruction instructions[];
} phase;

typedef struct {
  int64_t workers, phases;
  int64_t scratch, local_offset, local_size;  // a buffer, and where in it each worker has its own room
  phase first;
} program;

// ahead brings into the cache, while a product keeps the processor busy, what later instructions will need.
typedef struct ahead {
  const char *at;
  int64_t left;  // bytes of this row
  void (*next_row)(struct ahead *);
  int64_t room;  // bytes that may be fetched before more are used
} ahead;

// task is an instruction on one tile. Operand 0 is written, and one that is left out is NULL.
typedef struct {
  int64_t m, n, k, setting;
  float *at[OPERANDS];
  int64_t stride[OPERANDS];
  ahead *ahead;
} task;

typedef void (*operation)(const task *);

extern const operation oplab_avx2[OPERATIONS], oplab_avx512[OPERATIONS];

// pool lends a thread to a function, or returns 0.
typedef struct {
  int (*lend)(void *owner, void (*function)(void *), void *argument);
  void *owner;
} pool;

// oplab_run gives the same bits however many threads come to help, and whenever.
void oplab_run(const program *p, const operation *operations, float *const buffers[MOST_BUFFERS], pool helpers);
