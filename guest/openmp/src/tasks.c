// Tasks, and the barriers at which threads run them.

#include <string.h>

#include "openmp.h"

// A thread that makes a task runs some first if its team has more than this many for each thread.
enum { QUEUED_PER_THREAD = 64 };
enum { FINAL = 2, HAS_DESTRUCTORS = 8 };
enum { READS = 1, WRITES = 2, ALL_MEMORY = 0x80 };

// What the compiler sees of a task. Its private variables follow.
struct body {
  void *shared;
  void (*run)(int32_t caller, struct body *);
  int32_t part;
  void (*destroy)(int32_t caller, struct body *);
};

struct dependence {
  intptr_t address;
  size_t length;
  uint8_t kind;
};

// A variable of a `task_reduction`.
struct reduction {
  void *shared, *original;
  size_t size;
  void (*initialize)(void *part, void *original), (*destroy)(void *part);
  void (*combine)(void *whole, void *part);
  uint32_t flags;
};

struct group {
  struct group *outer;
  int unfinished, reduction_count;
  struct reduction *reductions;
  // For each reduction, a part for each thread.
  char **parts;
};

static struct body *body_of(struct task *task) { return (struct body *)(task + 1); }
static struct task *task_of(struct body *body) { return (struct task *)body - 1; }

static bool conflict(const struct task *task, const struct dependence *others, int count) {
  for (const struct dependence *a = task->dependences; a < task->dependences + task->dependence_count; a++)
    for (const struct dependence *b = others; b < others + count; b++)
      if ((a->address == b->address || (a->kind | b->kind) & ALL_MEMORY) && (a->kind | b->kind) != READS)
        return true;
  return false;
}

// How many unfinished children of a task a new one with these dependences would wait for.
static int blockers(const struct task *parent, const struct dependence *dependences, int count) {
  int found = 0;
  for (struct task *it = parent->dependents; it; it = it->sibling) found += conflict(it, dependences, count);
  return found;
}

static void begin(struct member *self, struct task *task) {
  task->parent->children++;
  self->team->unfinished++;
  if (task->group) task->group->unfinished++;
}

static void end(struct member *self, struct task *task) {
  if (task->flags & HAS_DESTRUCTORS) body_of(task)->destroy(0, body_of(task));
  if (task->dependences) {
    struct task **link = &task->parent->dependents;
    for (; *link != task; link = &(*link)->sibling)
      (*link)->blockers -= conflict(*link, task->dependences, task->dependence_count);
    *link = task->sibling;
    free(task->dependences);
  }
  task->parent->children--;
  self->team->unfinished--;
  if (task->group) task->group->unfinished--;
  __wasmpi_wake(&self->team->news);
  for (struct task *parent; --task->references == 0; task = parent) {
    parent = task->parent;
    free(task);
  }
}

static void run_parts(struct task *task) {
  while (task->goes_on) {
    task->goes_on = false;
    body_of(task)->run(0, body_of(task));
  }
}

static void run(struct member *self, struct task *task) {
  struct task *outer = self->task;
  self->task = task;
  task->goes_on = true;
  run_parts(task);
  self->task = outer;
  end(self, task);
}

static bool descends(const struct task *task, const struct task *ancestor) {
  while (task && task != ancestor) task = task->parent;
  return task;
}

// Runs one task that is ready, if there is any. A task that waits may take up only its descendants,
// since another might need a lock that it holds, and takes the newest. A barrier takes the oldest.
static bool run_one(struct member *self, bool is_barrier) {
  struct team *team = self->team;
  struct task *task = is_barrier ? team->oldest : team->newest;
  while (task && (task->blockers > 0 || !is_barrier && !descends(task, self->task)))
    task = is_barrier ? task->later : task->earlier;
  if (!task) return false;
  *(task->earlier ? &task->earlier->later : &team->oldest) = task->later;
  *(task->later ? &task->later->earlier : &team->newest) = task->earlier;
  team->queued--;
  run(self, task);
  share_work(self);
  return true;
}

static void help_or_wait(struct member *self) {
  if (!run_one(self, false)) __wasmpi_await(&self->team->news, OTHER, NULL);
}

void __kmpc_barrier(CALLER) {
  struct member *self = __wasmpi_omp_self();
  struct team *team = self->team;
  if (team->size == 1) return;
  // On a simulated machine, the thread whose clock is furthest must be the last to arrive.
  __wasmpi_turn(false);
  team->arrived++;
  for (unsigned passed = team->barriers; team->barriers == passed;) {
    if (team->arrived == team->size && team->unfinished == 0) {
      team->arrived = 0;
      team->barriers++;
      __wasmpi_wake(&team->news);
    } else if (!run_one(self, true)) {
      __wasmpi_await(&team->news, BARRIER, NULL);
    }
  }
}

static struct task *new_task(size_t size, int flags) {
  struct task *parent = __wasmpi_omp_self()->task, *task = zeros(sizeof *task + size);
  *task = (struct task){parent, .group = parent->group, .references = 1, .size = size,
                        .flags = flags | parent->flags & FINAL};
  parent->references++;
  return task;
}

struct body *__kmpc_omp_task_alloc(CALLER, int32_t flags, size_t size, size_t shared_size, void *run) {
  size = size + 15 & -16;
  struct body *body = body_of(new_task(size + shared_size, flags));
  body->shared = shared_size ? (char *)body + size : NULL;
  body->run = run;
  return body;
}

int32_t __kmpc_omp_task(CALLER, struct body *body) {
  struct member *self = __wasmpi_omp_self();
  struct team *team = self->team;
  struct task *task = task_of(body);
  if (task == self->task) return task->goes_on = true, 0;
  begin(self, task);
  if (team->size == 1 || self->task->flags & FINAL) return run(self, task), 0;
  task->earlier = team->newest;
  *(team->newest ? &team->newest->later : &team->oldest) = task;
  team->newest = task;
  team->queued++;
  __wasmpi_wake(&team->news);
  share_work(self);
  while (team->queued > QUEUED_PER_THREAD * team->size && run_one(self, false)) {}
  return 0;
}

// Compilers give no second list of dependences.
int32_t __kmpc_omp_task_with_deps(CALLER, struct body *body, int32_t count,
                                  struct dependence *dependences, int32_t none, void *no_list) {
  struct task *task = task_of(body), *parent = task->parent;
  size_t size = count * sizeof *dependences;
  task->dependences = memcpy(zeros(size + 1), dependences, size);
  task->dependence_count = count;
  task->blockers = blockers(parent, dependences, count);
  task->sibling = parent->dependents;
  parent->dependents = task;
  return __kmpc_omp_task(location, caller, body);
}

void __kmpc_omp_wait_deps(CALLER, int32_t count, struct dependence *dependences, int32_t none,
                          void *no_list) {
  struct member *self = __wasmpi_omp_self();
  while (blockers(self->task, dependences, count) > 0) help_or_wait(self);
}

void __kmpc_omp_taskwait_deps_51(CALLER, int32_t count, struct dependence *dependences, int32_t none,
                                 void *no_list, int32_t has_nowait) {
  __kmpc_omp_wait_deps(location, caller, count, dependences, none, no_list);
}

// The compiler calls the body of a task with `if(0)` itself, between these two.
void __kmpc_omp_task_begin_if0(CALLER, struct body *body) {
  struct member *self = __wasmpi_omp_self();
  begin(self, self->task = task_of(body));
}

void __kmpc_omp_task_complete_if0(CALLER, struct body *body) {
  struct member *self = __wasmpi_omp_self();
  run_parts(self->task);
  self->task = self->task->parent;
  end(self, task_of(body));
}

int32_t __kmpc_omp_taskwait(CALLER) {
  struct member *self = __wasmpi_omp_self();
  while (self->task->children > 0) help_or_wait(self);
  return 0;
}

int32_t __kmpc_omp_taskyield(CALLER, int is_end) {
  if (!run_one(__wasmpi_omp_self(), false)) __wasmpi_turn(true);
  return 0;
}

void __kmpc_taskgroup(CALLER) {
  struct task *task = __wasmpi_omp_self()->task;
  struct group *group = zeros(sizeof *group);
  group->outer = task->group;
  task->group = group;
}

void __kmpc_end_taskgroup(CALLER) {
  struct member *self = __wasmpi_omp_self();
  struct group *group = self->task->group;
  while (group->unfinished > 0) help_or_wait(self);
  for (int i = 0; i < group->reduction_count; i++) {
    struct reduction *reduction = &group->reductions[i];
    for (int thread = 0; thread < self->team->size; thread++) {
      char *part = group->parts[i] + thread * reduction->size;
      reduction->combine(reduction->shared, part);
      if (reduction->destroy) reduction->destroy(part);
    }
    free(group->parts[i]);
  }
  self->task->group = group->outer;
  free(group->reductions);
  free(group->parts);
  free(group);
}

struct group *__kmpc_taskred_init(int caller, int count, struct reduction *reductions) {
  struct member *self = __wasmpi_omp_self();
  struct group *group = self->task->group;
  group->reduction_count = count;
  group->reductions = memcpy(zeros(count * sizeof *reductions), reductions, count * sizeof *reductions);
  group->parts = zeros(count * sizeof *group->parts);
  for (int i = 0; i < count; i++) {
    struct reduction *it = &reductions[i];
    group->parts[i] = zeros(self->team->size * it->size);
    for (int thread = 0; it->initialize && thread < self->team->size; thread++)
      it->initialize(group->parts[i] + thread * it->size, it->original ?: it->shared);
  }
  return group;
}

// A nested task knows the variable by some thread's part.
void *__kmpc_task_reduction_get_th_data(int caller, struct group *group, char *variable) {
  struct member *self = __wasmpi_omp_self();
  for (group = group ?: self->task->group; group; group = group->outer)
    for (int i = 0; i < group->reduction_count; i++) {
      size_t size = group->reductions[i].size;
      if (variable == group->reductions[i].shared || (size_t)(variable - group->parts[i]) < self->team->size * size)
        return group->parts[i] + self->number * size;
    }
  __wasmpi_omp_fail("in_reduction names a variable that no task group reduces");
}

// `body` is the pattern for the tasks, and has their bounds at `lower` and `upper`.
void __kmpc_taskloop_5(CALLER, struct body *body, int is_deferred, uint64_t *lower, uint64_t *upper,
                       int64_t step, int has_no_group, int clause, uint64_t amount, int is_strict,
                       void (*duplicate)(struct body *to, struct body *from, int32_t is_last)) {
  enum { GRAINSIZE = 1, NUM_TASKS, TASKS_PER_THREAD = 10 };
  struct member *self = __wasmpi_omp_self();
  struct task *pattern = task_of(body);
  uint64_t left = (int64_t)(*upper - *lower + step) / step, first = *lower;
  uint64_t tasks = clause == NUM_TASKS ? amount : TASKS_PER_THREAD * self->team->size;
  if (clause == GRAINSIZE) tasks = (left + (is_strict ? amount - 1 : 0)) / amount ?: 1;
  if (!has_no_group) __kmpc_taskgroup(location, caller);
  for (; (int64_t)left > 0; tasks--) {
    uint64_t count = is_strict && clause == GRAINSIZE && tasks > 1 ? amount : (left + tasks - 1) / tasks;
    struct task *task = new_task(pattern->size, pattern->flags);
    struct body *copy = memcpy(body_of(task), body, pattern->size);
    ptrdiff_t distance = (char *)copy - (char *)body;
    if (copy->shared) copy->shared = (char *)copy->shared + distance;
    *(uint64_t *)((char *)lower + distance) = first;
    *(uint64_t *)((char *)upper + distance) = first + (count - 1) * step;
    first += count * step;
    left -= count;
    if (duplicate) duplicate(copy, body, left == 0);
    is_deferred ? (void)__kmpc_omp_task(location, caller, copy) : (begin(self, task), run(self, task));
  }
  if (!has_no_group) __kmpc_end_taskgroup(location, caller);
  begin(self, pattern);
  end(self, pattern);
}

void __kmpc_taskloop(CALLER, struct body *body, int is_deferred, uint64_t *lower, uint64_t *upper,
                     int64_t step, int has_no_group, int clause, uint64_t amount, void *duplicate) {
  __kmpc_taskloop_5(location, caller, body, is_deferred, lower, upper, step, has_no_group, clause, amount,
                    false, duplicate);
}

WEAK int omp_in_final(void) { return (__wasmpi_omp_self()->task->flags & FINAL) != 0; }
