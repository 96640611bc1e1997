// ranks: 2
// POSIX and C11 threads: each way to start, wait and end.
#define _GNU_SOURCE
#include <errno.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdint.h>
#include <threads.h>
#include <unistd.h>

#include "../check.h"

enum { THREADS = 5, ROUNDS = 200 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin;
static pthread_barrier_t barrier;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static sem_t posted;
static int guarded, spun, written, whose_turn, initialized, destroyed, cleaned;
static atomic_long counted;
static _Thread_local int own = 7;
static _Thread_local _Alignas(64) char aligned[3];

static void initialize(void) { initialized++, sched_yield(); }
static void destroy(void *value) { destroyed += value != NULL; }

// Values of every type are alive while other threads run.
static double deep(int depth, long whole, float part)
{
    if (depth == 0) return pthread_barrier_wait(&barrier), 0;
    return deep(depth - 1, whole + 1, part * 2) + whole + part;
}

static void *work(void *argument)
{
    int id = (intptr_t)argument;
    CHECK(own == 7 && errno == 0 && (uintptr_t)aligned % 64 == 0);
    own = id, errno = id;
    pthread_once(&once, initialize);
    pthread_setspecific(key, &own);
    CHECK(initialized == 1 && deep(10, id, 1) == 10 * id + 45 + 1023);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&mutex);
        int before = guarded;
        if (round % 16 == 0) sched_yield();
        guarded = before + 1;
        pthread_mutex_unlock(&mutex);
        pthread_spin_lock(&spin), spun++, pthread_spin_unlock(&spin);
        pthread_rwlock_wrlock(&table), written++, pthread_rwlock_unlock(&table);
        atomic_fetch_add(&counted, 2);
    }
    pthread_mutex_lock(&mutex);
    while (whose_turn != THREADS - 1 - id) pthread_cond_wait(&changed, &mutex);
    whose_turn++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);

    jmp_buf start;
    if (!setjmp(start)) sched_yield(), longjmp(start, 1);
    CHECK(own == id && errno == id);
    pthread_exit((void *)(intptr_t)(id * id));
}

static atomic_int atomic_flag_set;
static volatile int volatile_flag_set;

static int spin_on_both(void *unused)
{
    while (!atomic_load(&atomic_flag_set)) {}
    volatile_flag_set = 1;
    return 42;
}

static void *post(void *unused) { return sem_post(&posted), NULL; }
static void clean(void *unused) { cleaned++; }

static void *sleep_for_ever(void *unused)
{
    pthread_cleanup_push(clean, NULL);
    for (;;) sleep(1000);
    pthread_cleanup_pop(0);
}

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pthread_barrier_init(&barrier, NULL, THREADS);
    pthread_spin_init(&spin, 0);
    pthread_key_create(&key, destroy);
    own = -1;
    pthread_t threads[THREADS];
    for (intptr_t id = 0; id < THREADS; id++) CHECK(pthread_create(&threads[id], NULL, work, (void *)id) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    for (intptr_t id = 0; id < THREADS; id++) {
        void *result;
        CHECK(pthread_join(threads[id], &result) == 0 && result == (void *)(id * id));
    }
    CHECK(guarded == THREADS * ROUNDS && spun == guarded && written == guarded && counted == 2 * guarded);
    CHECK(own == -1 && destroyed == THREADS);

    thrd_t spinner;
    int result;
    CHECK(thrd_create(&spinner, spin_on_both, NULL) == thrd_success);
    thrd_yield();
    atomic_store(&atomic_flag_set, 1);
    while (!volatile_flag_set) {}
    CHECK(thrd_join(spinner, &result) == thrd_success && result == 42);

    // More stacks than a rank has room for at once.
    sem_init(&posted, 0, 0);
    for (int i = 0; i < 600; i++) {
        CHECK(pthread_create(threads, NULL, post, NULL) == 0 && pthread_detach(*threads) == 0);
        sem_wait(&posted);
    }
    struct timespec soon;
    clock_gettime(CLOCK_REALTIME, &soon);
    soon.tv_nsec += soon.tv_nsec < 999000000 ? 1000000 : 0;
    CHECK(sem_timedwait(&posted, &soon) == -1 && errno == ETIMEDOUT);

    void *outcome;
    pthread_create(threads, NULL, sleep_for_ever, NULL);
    usleep(100);
    CHECK(pthread_cancel(*threads) == 0 && pthread_join(*threads, &outcome) == 0);
    CHECK(outcome == PTHREAD_CANCELED && cleaned == 1);
    MPI_Finalize();
    if (rank == 0) puts("ok");
}
