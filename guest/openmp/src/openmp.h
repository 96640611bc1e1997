// What the sources of OpenMP's library share. The functions that compilers call begin with a place in
// the source and a thread's number, of which neither is needed here.

#include <omp.h>
#include <stdint.h>
#include <stdlib.h>

#include "internal.h"

#define CALLER void *location, int32_t caller

// The control variables that a task inherits.
struct settings {
  int threads, max_active_levels, chunk;
  omp_sched_t schedule;
  bool is_dynamic;
};

// A task as the library sees it. An explicit one is followed by what the compiler sees.
struct task {
  _Alignas(64) struct task *parent;
  // Its neighbours in the team's queue.
  struct task *earlier, *later;
  // Its unfinished children that have dependences, newest first, linked by `sibling`.
  struct task *dependents, *sibling;
  struct dependence *dependences;
  // The innermost group that it is in, or has begun.
  struct group *group;
  int dependence_count, blockers, children;
  // Itself until it ends, and each child that is still there.
  int references;
  int flags;
  size_t size;
  // An untied task has asked to be run again, for its next part.
  bool goes_on;
};

// What one thread has of a loop that is handed out as it runs. It counts iterations from 0.
struct cursor {
  struct loop *loop;
  uint64_t first, count, chunk, chunks_taken, ordered;
  int64_t step;
  omp_sched_t schedule;
};

// A thread within a team.
struct member {
  struct task implicit, *task;
  struct team *team;
  int number;
  struct settings settings;
  // How many of each it has come to.
  unsigned singles, loops, handed_out;
  struct cursor cursor;
};

struct team {
  // The thread that began it, or null for the team of one in which a thread starts.
  struct member *parent;
  int size, level, active_level;
  // Those that have not left it.
  int references;
  // What its threads wait on.
  int news;
  unsigned arrived, barriers, singles;
  void *broadcast;
  struct loop *loops;
  struct task *oldest, *newest;
  int queued, unfinished;
  void *body, **shared;
  int shared_count;
  struct member members[];
};

struct member *__wasmpi_omp_self(void);
struct settings __wasmpi_omp_initial_settings(void);
// The threads that OMP_NUM_THREADS gives teams at a level, or 0.
int __wasmpi_omp_threads_at(int level);
size_t __wasmpi_omp_stack_size(void);
void __kmpc_barrier(CALLER);
_Noreturn void __wasmpi_omp_fail(const char *message);

static inline void *zeros(size_t size) {
  void *block = __wasmpi_allocate_zeros(_Alignof(struct task), size);
  if (!block) __wasmpi_omp_fail("there is no memory left");
  return block;
}

// After a thread has taken a chunk or made a task. One that kept its turn would do all the work by itself,
// which is allowed and would surprise, so at first it gives way each time.
static inline void share_work(struct member *self) {
  if (self->team->size > 1) __wasmpi_turn(self->handed_out++ < 64);
}
