// Parallel regions, and the threads that wait between them.

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "openmp.h"

enum { MOST_SHARED = 256 };

struct worker {
  // The member that it is to be next, or null.
  struct member *member;
  bool is_dismissed;
  int bell;
  struct worker *next;
};

static _Thread_local struct member *self;
// The workers that this thread has started. Each always gets the same number, so that `threadprivate`
// variables last. Those from `*unused` on are in none of its teams.
static _Thread_local struct worker *workers, **unused;
static _Thread_local int threads_asked;
static int busy_workers;

void __wasmpi_omp_fail(const char *message) {
  fputs("wasmpi: OpenMP: ", stderr);
  fputs(message, stderr);
  fputc('\n', stderr);
  abort();
}

static struct team *new_team(struct member *parent, int size) {
  struct team *team = zeros(sizeof *team + size * sizeof *team->members);
  struct settings settings = parent ? parent->settings : __wasmpi_omp_initial_settings();
  team->parent = parent;
  team->size = team->references = size;
  if (parent) {
    team->level = parent->team->level + 1;
    team->active_level = parent->team->active_level + (size > 1);
    settings.threads = __wasmpi_omp_threads_at(team->level) ?: settings.threads;
  }
  for (int number = 0; number < size; number++) {
    struct member *member = &team->members[number];
    *member = (struct member){{.references = 1}, &member->implicit, team, number, settings};
  }
  return team;
}

struct member *__wasmpi_omp_self(void) { return self ?: (self = new_team(NULL, 1)->members); }

static void leave(struct team *team) {
  if (--team->references == 0) free(team);
}

#define FOUR(i) shared[i], shared[i + 1], shared[i + 2], shared[i + 3]
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SIXTY_FOUR(i) SIXTEEN(i), SIXTEEN(i + 16), SIXTEEN(i + 32), SIXTEEN(i + 48)

// The body has a parameter for each shared variable, and a call may have arguments too many.
static void run_body(void *function, void **shared, int count, int32_t number) {
  void (*body)() = function;
  if (count <= 4) body(&number, &number, FOUR(0));
  else if (count <= 16) body(&number, &number, SIXTEEN(0));
  else if (count <= 64) body(&number, &number, SIXTY_FOUR(0));
  else body(&number, &number, SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128), SIXTY_FOUR(192));
}

static void take_part(struct member *member) {
  struct member *outer = self;
  struct team *team = member->team;
  self = member;
  run_body(team->body, team->shared, team->shared_count, member->number);
  __kmpc_barrier(NULL, 0);
  self = outer;
  leave(team);
}

static void *work(void *argument) {
  for (struct worker *worker = argument; !worker->is_dismissed;) {
    struct member *member = worker->member;
    worker->member = NULL;
    member ? take_part(member) : __wasmpi_await(&worker->bell, IDLE, NULL);
  }
  free(argument);
  return NULL;
}

static void dismiss_workers(void *unused_value) {
  for (; workers; workers = workers->next) {
    workers->is_dismissed = true;
    __wasmpi_wake(&workers->bell);
  }
}

static struct worker *start_worker(void) {
  static pthread_key_t at_exit;
  static bool has_key;
  if (!has_key) has_key = pthread_key_create(&at_exit, dismiss_workers) == 0;
  struct worker *worker = zeros(sizeof *worker);
  pthread_setspecific(at_exit, worker);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  if (__wasmpi_omp_stack_size()) pthread_attr_setstacksize(&attributes, __wasmpi_omp_stack_size());
  if (pthread_create(&(pthread_t){0}, &attributes, work, worker))
    __wasmpi_omp_fail("there is no memory left for a thread's stack; lower OMP_STACKSIZE");
  return worker;
}

static int team_size(struct member *parent) {
  int size = threads_asked > 0 ? threads_asked : parent->settings.threads;
  int room = omp_get_thread_limit() - busy_workers;
  threads_asked = 0;
  if (parent->team->active_level >= parent->settings.max_active_levels || room < 1) return 1;
  return size < room ? size : room;
}

static void read_shared(void **shared, int count, va_list list) {
  if (count > MOST_SHARED) __wasmpi_omp_fail("a region uses more than 256 variables of its function");
  for (int i = 0; i < count; i++) shared[i] = va_arg(list, void *);
}

void __kmpc_fork_call(void *location, int32_t count, void *body, ...) {
  void *shared[MOST_SHARED];
  va_list list;
  va_start(list, body);
  read_shared(shared, count, list);
  va_end(list);

  struct member *parent = __wasmpi_omp_self();
  int size = team_size(parent);
  struct team *team = new_team(parent, size);
  team->body = body;
  team->shared = shared;
  team->shared_count = count;
  struct worker **first = unused ?: &workers;
  unused = first;
  busy_workers += size - 1;
  for (int number = 1; number < size; number++, unused = &(*unused)->next) {
    if (!*unused) *unused = start_worker();
    (*unused)->member = &team->members[number];
    __wasmpi_wake(&(*unused)->bell);
  }
  if (size > 1) __wasmpi_turn(false);
  take_part(team->members);
  busy_workers -= size - 1;
  unused = first;
}

// flang's form of a region with an `if` clause.
void __kmpc_fork_call_if(void *location, int32_t count, void *body, int32_t condition, void *shared) {
  if (!condition) threads_asked = 1;
  __kmpc_fork_call(location, 1, body, shared);
}

void __kmpc_serialized_parallel(CALLER) {
  threads_asked = 0;
  self = new_team(__wasmpi_omp_self(), 1)->members;
}

void __kmpc_end_serialized_parallel(CALLER) {
  struct team *team = self->team;
  self = team->parent;
  leave(team);
}

// A league has one team.
void __kmpc_fork_teams(void *location, int32_t count, void *body, ...) {
  void *shared[MOST_SHARED];
  va_list list;
  va_start(list, body);
  read_shared(shared, count, list);
  va_end(list);
  run_body(body, shared, count, 0);
}

int32_t __kmpc_global_thread_num(void *location) { return 0; }
void __kmpc_push_num_threads(CALLER, int32_t count) { threads_asked = count; }
void __kmpc_push_num_teams(CALLER, int32_t teams, int32_t threads) {}
void __kmpc_push_num_teams_51(CALLER, int32_t fewest, int32_t most, int32_t threads) {}
void __kmpc_push_proc_bind(CALLER, int policy) {}

// Cancellation is off, as omp_get_cancellation says.
int32_t __kmpc_cancel(CALLER, int32_t kind) { return 0; }
int32_t __kmpc_cancellationpoint(CALLER, int32_t kind) { return 0; }
int32_t __kmpc_cancel_barrier(CALLER) { return __kmpc_barrier(location, caller), 0; }
