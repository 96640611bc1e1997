// ranks: 2
// flags: -fopenmp
// OpenMP's constructs, on teams of real threads.
#include <complex.h>
#include <mpi.h>
#include <omp.h>

#include "../check.h"

enum { THREADS = 4, N = 103 };

static int private_counter = 5;
#pragma omp threadprivate(private_counter)

static void loops(void)
{
    int owner[N], order[N], next = 0, last = 0;
    long sum = 0;
#pragma omp parallel for schedule(static, 3) reduction(+ : sum) lastprivate(last)
    for (int i = 0; i < N; i++) owner[i] = omp_get_thread_num(), sum += last = i;
    for (int i = 0; i < N; i++) CHECK(owner[i] == i / 3 % THREADS);
    CHECK(sum == N * (N - 1) / 2 && last == N - 1);

    for (omp_sched_t schedule = omp_sched_static; schedule <= omp_sched_auto; schedule++) {
        omp_set_schedule(schedule, schedule % 2 * 7);
        sum = next = 0;
#pragma omp parallel
        {
#pragma omp for schedule(runtime) reduction(+ : sum) nowait
            for (unsigned long i = 3 * N; i >= 3; i -= 3) sum += i;
#pragma omp for schedule(runtime) ordered
            for (int i = 0; i < N; i++) {
                if (i % 5 == 0) continue;
#pragma omp ordered
                order[next++] = i;
            }
#pragma omp for collapse(2) reduction(+ : sum)
            for (int i = 0; i < 1; i++)
                for (int j = 0; j < 2; j++) sum++;
        }
        CHECK(sum == 3 * N * (N + 1) / 2 + 2 && next == N - 21);
        for (int i = 1; i < next; i++) CHECK(order[i - 1] < order[i]);
    }
}

static void exclusion(void)
{
    int singles = 0, criticals = 0, locked = 0, sections = 0, masters = 0, copied = 0;
    double atomic = 0;
    double complex wide = 0;
    volatile int flag = 0;
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    private_counter = 10;
#pragma omp parallel copyin(private_counter)
    {
        int chosen;
        private_counter += omp_get_thread_num();
#pragma omp single copyprivate(chosen)
        chosen = ++singles + 40;
#pragma omp critical
        criticals++, copied += chosen;
#pragma omp atomic
        atomic += 0.5;
#pragma omp atomic
        wide += I;
        omp_set_nest_lock(&lock);
        CHECK(omp_test_nest_lock(&lock) == 2);
        locked++;
        omp_unset_nest_lock(&lock), omp_unset_nest_lock(&lock);
#pragma omp sections reduction(| : sections)
        {
#pragma omp section
            sections |= 1;
#pragma omp section
            sections |= 2;
        }
#pragma omp master
        masters++;
        if (omp_get_thread_num() == THREADS - 1) flag = 1;
        while (!flag) {
#pragma omp flush
        }
    }
    CHECK(singles == 1 && criticals == THREADS && copied == 41 * THREADS && locked == THREADS);
    CHECK(atomic == 2 && wide == 4 * I && sections == 3 && masters == 1);
#pragma omp parallel
    CHECK(private_counter == 10 + omp_get_thread_num());
}

static int fibonacci(int n)
{
    int a, b;
    if (n < 2) return n;
#pragma omp task shared(a) untied
    a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 5) final(n < 4)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

static void tasks(void)
{
    int chain = 0, seen[N], total = 0, looped = 0;
#pragma omp parallel
#pragma omp single
    {
        CHECK(fibonacci(12) == 144);
        for (int i = 0; i < N; i++) {
#pragma omp task depend(inout : chain)
            chain++;
#pragma omp task depend(in : chain)
            seen[i] = chain;
        }
#pragma omp taskgroup task_reduction(+ : total)
        for (int i = 0; i < N; i++) {
#pragma omp task in_reduction(+ : total)
            total += i;
        }
#pragma omp taskloop grainsize(10) reduction(+ : looped)
        for (int i = N; i > 0; i -= 2) looped += i;
    }
    for (int i = 0; i < N; i++) CHECK(seen[i] == i + 1);
    CHECK(total == N * (N - 1) / 2 && looped == 52 * 52);
}

int main(int argc, char **argv)
{
    int provided, rank, threads = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel
    CHECK(omp_get_num_threads() == 1 && !omp_in_parallel());
    omp_set_num_threads(THREADS);
    loops();
    exclusion();
    tasks();
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) reduction(+ : threads)
    {
        int id = omp_get_thread_num(), other;
        MPI_Sendrecv(&id, 1, MPI_INT, 1 - rank, id, &other, 1, MPI_INT, 1 - rank, 1 - id, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(other == 1 - id);
#pragma omp parallel num_threads(3) reduction(+ : threads)
        threads += omp_get_ancestor_thread_num(1) == id && omp_get_level() == 2;
#pragma omp parallel if (0)
        CHECK(omp_get_num_threads() == 1);
    }
    CHECK(threads == 6);
    MPI_Finalize();
    if (rank == 0) puts("ok");
}
