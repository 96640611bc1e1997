// ranks: 1
// expect: thread-level MPI_THREAD_FUNNELED
// A second thread calls MPI, which only the first may.
#include <mpi.h>
#include <pthread.h>

static void *work(void *unused)
{
    MPI_Barrier(MPI_COMM_WORLD); // here
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    MPI_Finalize();
}
