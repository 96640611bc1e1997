// The environment, and the functions that read or set a control variable.

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "openmp.h"

enum { MOST_LEVELS = 255 };

static const char *variable(const char *name) { return getenv(name) ?: ""; }
static int positive(const char *text, int otherwise) { return atoi(text) > 0 ? atoi(text) : otherwise; }
static bool is_true(const char *name) { return strcasecmp(variable(name), "true") == 0; }

// What follows the first `mark`.
static const char *after(const char *text, char mark, const char *otherwise) {
  const char *found = strchr(text, mark);
  return found ? found + 1 : otherwise;
}

int __wasmpi_omp_threads_at(int level) {
  static const char *list;
  const char *rest = list ?: (list = variable("OMP_NUM_THREADS"));
  while (level-- > 0) rest = after(rest, ',', "");
  return positive(rest, 0);
}

size_t __wasmpi_omp_stack_size(void) {
  char *unit;
  size_t size = strtoul(variable("OMP_STACKSIZE"), &unit, 10);
  int letter = toupper(unit[strspn(unit, " ")]);
  return size << (letter == 'B' ? 0 : letter == 'M' ? 20 : letter == 'G' ? 30 : 10);
}

struct settings __wasmpi_omp_initial_settings(void) {
  static const char *const schedules[] = {"static", "dynamic", "guided", "auto"};
  const char *schedule = variable("OMP_SCHEDULE");
  bool nests = is_true("OMP_NESTED") || __wasmpi_omp_threads_at(1);
  struct settings settings = {
      .threads = __wasmpi_omp_threads_at(0) ?: 1,
      .max_active_levels = positive(variable("OMP_MAX_ACTIVE_LEVELS"), nests ? MOST_LEVELS : 1),
      .chunk = positive(after(schedule, ',', ""), 0),
      .schedule = omp_sched_dynamic,
      .is_dynamic = is_true("OMP_DYNAMIC"),
  };
  schedule = after(schedule, ':', schedule);
  schedule += strspn(schedule, " ");
  for (int i = 0; i < 4; i++)
    if (strncasecmp(schedule, schedules[i], strlen(schedules[i])) == 0) settings.schedule = omp_sched_static + i;
  return settings;
}

static struct settings *own(void) { return &__wasmpi_omp_self()->settings; }

// The thread from which the caller descends at a level, or null.
static struct member *ancestor(int level) {
  struct member *member = __wasmpi_omp_self();
  while (member && member->team->level != level) member = member->team->parent;
  return member;
}

WEAK int omp_get_thread_num(void) { return __wasmpi_omp_self()->number; }
WEAK int omp_get_num_threads(void) { return __wasmpi_omp_self()->team->size; }
WEAK int omp_get_level(void) { return __wasmpi_omp_self()->team->level; }
WEAK int omp_get_active_level(void) { return __wasmpi_omp_self()->team->active_level; }
WEAK int omp_in_parallel(void) { return omp_get_active_level() > 0; }
WEAK int omp_get_team_size(int level) { return ancestor(level) ? ancestor(level)->team->size : -1; }
WEAK int omp_get_ancestor_thread_num(int level) { return ancestor(level) ? ancestor(level)->number : -1; }

WEAK int omp_get_max_threads(void) { return own()->threads; }
WEAK void omp_set_num_threads(int count) { own()->threads = count > 0 ? count : 1; }
WEAK int omp_get_dynamic(void) { return own()->is_dynamic; }
WEAK void omp_set_dynamic(int enabled) { own()->is_dynamic = enabled; }
WEAK int omp_get_nested(void) { return own()->max_active_levels > 1; }
WEAK void omp_set_nested(int enabled) { own()->max_active_levels = enabled ? MOST_LEVELS : 1; }
WEAK int omp_get_max_active_levels(void) { return own()->max_active_levels; }
WEAK int omp_get_supported_active_levels(void) { return MOST_LEVELS; }

WEAK void omp_set_max_active_levels(int levels) {
  if (levels >= 0) own()->max_active_levels = levels < MOST_LEVELS ? levels : MOST_LEVELS;
}

WEAK int omp_get_thread_limit(void) {
  static int limit;
  return limit ?: (limit = positive(variable("OMP_THREAD_LIMIT"), INT_MAX));
}

WEAK void omp_set_schedule(omp_sched_t schedule, int chunk) {
  own()->schedule = schedule;
  own()->chunk = chunk > 0 ? chunk : 0;
}

WEAK void omp_get_schedule(omp_sched_t *schedule, int *chunk) {
  *schedule = own()->schedule;
  *chunk = own()->chunk ?: (*schedule & ~omp_sched_monotonic) != omp_sched_static;
}

WEAK double omp_get_wtime(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

WEAK double omp_get_wtick(void) {
  struct timespec step;
  clock_getres(CLOCK_MONOTONIC, &step);
  return step.tv_sec + step.tv_nsec * 1e-9;
}

// A rank has one processor, no places and no devices.
WEAK int omp_get_num_procs(void) { return 1; }
WEAK int omp_get_num_places(void) { return 0; }
WEAK int omp_get_place_num(void) { return -1; }
WEAK omp_proc_bind_t omp_get_proc_bind(void) { return omp_proc_bind_false; }
WEAK int omp_get_num_devices(void) { return 0; }
WEAK int omp_get_default_device(void) { return 0; }
WEAK int omp_get_initial_device(void) { return 0; }
WEAK int omp_is_initial_device(void) { return 1; }
WEAK int omp_get_num_teams(void) { return 1; }
WEAK int omp_get_team_num(void) { return 0; }
WEAK int omp_get_cancellation(void) { return 0; }
WEAK int omp_get_max_task_priority(void) { return 0; }
