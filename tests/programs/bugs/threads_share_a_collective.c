// ranks: 2
// expect: concurrent-collectives MPI_Comm_dup
// Two threads of rank 0 are in barriers on one communicator at once.
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

static void *work(void *unused)
{
    MPI_Barrier(MPI_COMM_WORLD); // here
    return NULL;
}

int main(int argc, char **argv)
{
    int provided, rank;
    pthread_t threads[2];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, NULL);
        for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    } else {
        // The threads' barriers cannot end before both have begun.
        usleep(500000);
        for (int i = 0; i < 2; i++) work(NULL);
    }
    MPI_Finalize();
}
