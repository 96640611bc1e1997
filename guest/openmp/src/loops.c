// Loops and their schedules. Compilers make loops of sections too.

#include "openmp.h"

// As compilers number schedules. An ordered loop adds 32, and modifiers set high bits.
enum { STATIC_CHUNKED = 33, STATIC, DYNAMIC, GUIDED, RUNTIME, ORDERED = 32, MODIFIERS = 3 << 29 };
enum { SIMD_STATIC_CHUNKED = 45, SIMD_GUIDED, SIMD_RUNTIME, DISTRIBUTE_CHUNKED = 91, DISTRIBUTE };

// What a team shares of a loop that is handed out as it runs.
struct loop {
  unsigned number;
  int unfinished;
  // The first iteration that no thread has taken, and the one whose `ordered` block is next.
  uint64_t untaken, ordered;
  struct loop *next;
};

struct range {
  uint64_t first, count;
};

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

// A thread's one block under `schedule(static)`.
static struct range block(uint64_t count, int number, int size) {
  uint64_t each = count / size, extra = count % size;
  return (struct range){number * each + least(number, extra), each + (number < extra)};
}

static void begin(int32_t kind, uint64_t first, uint64_t count, int64_t step, int64_t chunk) {
  struct member *self = __wasmpi_omp_self();
  struct loop **link = &self->team->loops;
  while (*link && (*link)->number != self->loops) link = &(*link)->next;
  if (!*link) *(*link = zeros(sizeof **link)) = (struct loop){self->loops, self->team->size};
  self->loops++;

  kind &= ~MODIFIERS;
  if (kind >= STATIC_CHUNKED + ORDERED) kind -= ORDERED;
  omp_sched_t schedule = omp_sched_static;
  if (kind == RUNTIME || kind == SIMD_RUNTIME) {
    schedule = self->settings.schedule & ~omp_sched_monotonic;
    chunk = self->settings.chunk;
  } else if (kind == DYNAMIC) {
    schedule = omp_sched_dynamic;
  } else if (kind == GUIDED || kind == SIMD_GUIDED) {
    schedule = omp_sched_guided;
  } else if (kind != STATIC_CHUNKED && kind != SIMD_STATIC_CHUNKED) {
    chunk = 0;
  }
  if (schedule == omp_sched_auto) schedule = omp_sched_static, chunk = 0;
  if (chunk < 1) chunk = schedule != omp_sched_static;
  self->cursor = (struct cursor){*link, first, count, chunk, .step = step, .schedule = schedule};
}

static void finish(struct member *self) {
  struct loop *loop = self->cursor.loop, **link = &self->team->loops;
  self->cursor.loop = NULL;
  if (!loop || --loop->unfinished > 0) return;
  while (*link != loop) link = &(*link)->next;
  *link = loop->next;
  free(loop);
}

// The thread's next chunk, which is empty at the loop's end.
static struct range next_chunk(struct member *self) {
  struct cursor *cursor = &self->cursor;
  struct range range = {0};
  int size = self->team->size;
  uint64_t chunk = cursor->chunk, taken = cursor->chunks_taken++;
  if (!cursor->loop) return range;
  if (cursor->schedule != omp_sched_static) {
    if (taken > 0) share_work(self);
    uint64_t left = cursor->count - cursor->loop->untaken, guided = (left + size - 1) / size;
    if (cursor->schedule == omp_sched_guided && guided > chunk) chunk = guided;
    range = (struct range){cursor->loop->untaken, least(chunk, left)};
    cursor->loop->untaken += range.count;
  } else if (chunk > 0) {
    range.first = least((taken * size + self->number) * chunk, cursor->count);
    range.count = least(chunk, cursor->count - range.first);
  } else if (taken == 0) {
    range = block(cursor->count, self->number, size);
  }
  cursor->ordered = range.first;
  if (range.count == 0) finish(self);
  return range;
}

void __kmpc_ordered(CALLER) {
  struct member *self = __wasmpi_omp_self();
  while (self->cursor.loop && self->cursor.loop->ordered != self->cursor.ordered)
    __wasmpi_await(&self->team->news, OTHER, NULL);
}

void __kmpc_end_ordered(CALLER) {}

// An iteration of an ordered loop ends, whether it had an `ordered` block or not.
static void end_iteration(void) {
  struct member *self = __wasmpi_omp_self();
  __kmpc_ordered(NULL, 0);
  self->cursor.loop->ordered = ++self->cursor.ordered;
  __wasmpi_wake(&self->team->news);
}

#define COUNT(lower, upper, step) \
  (step > 0 ? upper < lower ? 0 : ((uint64_t)upper - (uint64_t)lower) / step + 1 \
            : lower < upper ? 0 : ((uint64_t)lower - (uint64_t)upper) / -step + 1)

// Bounds are inclusive. Under a static schedule with chunks, the compiler's own loop goes on from the
// first by `stride`.
#define LOOPS(suffix, Index, Step) \
  void __kmpc_for_static_init_##suffix(CALLER, int32_t kind, int32_t *is_last, Index *lower, \
                                       Index *upper, Step *stride, Step step, Step chunk) { \
    struct member *self = __wasmpi_omp_self(); \
    kind &= ~MODIFIERS; \
    int size = kind >= DISTRIBUTE_CHUNKED ? 1 : self->team->size, number = self->number % size; \
    uint64_t count = COUNT(*lower, *upper, step), length = least(chunk < 1 ? 1 : chunk, count); \
    struct range range = block(count, number, size); \
    *is_last = range.count > 0 && range.first + range.count == count; \
    *stride = count * step; \
    if (count == 0) return; \
    if (kind != STATIC && kind != DISTRIBUTE) { \
      uint64_t chunks = (count - 1) / length + 1; \
      range = (struct range){least(number * length, count), number < chunks ? length : 0}; \
      *is_last = number == (chunks - 1) % size; \
      *stride = length * least(size, chunks) * step; \
    } \
    *lower += range.first * step; \
    *upper = *lower + (range.count - 1) * step; \
  } \
\
  void __kmpc_dispatch_init_##suffix(CALLER, int32_t kind, Index lower, Index upper, Step step, \
                                     Step chunk) { \
    begin(kind, lower, COUNT(lower, upper, step), step, chunk); \
  } \
\
  int __kmpc_dispatch_next_##suffix(CALLER, int32_t *is_last, Index *lower, Index *upper, \
                                    Step *step) { \
    struct member *self = __wasmpi_omp_self(); \
    struct range range = next_chunk(self); \
    if (range.count == 0) return 0; \
    *is_last = range.first + range.count == self->cursor.count; \
    *step = self->cursor.step; \
    *lower = self->cursor.first + range.first * *step; \
    *upper = *lower + (range.count - 1) * *step; \
    return 1; \
  } \
\
  void __kmpc_dispatch_fini_##suffix(CALLER) { end_iteration(); }

LOOPS(4, int32_t, int32_t)
LOOPS(4u, uint32_t, int32_t)
LOOPS(8, int64_t, int64_t)
LOOPS(8u, uint64_t, int64_t)

void __kmpc_for_static_fini(CALLER) {}
void __kmpc_dispatch_deinit(CALLER) { finish(__wasmpi_omp_self()); }
