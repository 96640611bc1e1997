// ranks: 3
// Two threads first touch a rank under MPI_Win_lock_all, and an exclusive lock queues between them.
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

#include "../check.h"

enum { STEP = 20000 };

static MPI_Win window;
static int got[2];

static void *get(void *argument)
{
    intptr_t id = (intptr_t)argument;
    usleep(id * 2 * STEP);
    MPI_Get(&got[id], 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    return NULL;
}

int main(int argc, char **argv)
{
    int provided, rank, value = 7;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create(&value, sizeof value, sizeof value, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    if (rank == 1) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        pthread_t threads[2];
        MPI_Win_lock_all(0, window);
        for (intptr_t id = 0; id < 2; id++) pthread_create(&threads[id], NULL, get, (void *)id);
        for (int id = 0; id < 2; id++) pthread_join(threads[id], NULL);
        MPI_Win_unlock_all(window);
        CHECK(got[0] == 7 && got[1] == 7);
    } else {
        usleep(rank == 1 ? 3 * STEP : STEP);
        if (rank == 2) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Win_unlock(1, window);
    }
    MPI_Win_free(&window);
    MPI_Finalize();
    if (rank == 0) puts("ok");
}
