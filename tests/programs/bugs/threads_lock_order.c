// ranks: 2
// expect: deadlock threads 1 and 2 holds
// Two threads take two locks in opposite orders.
#include <mpi.h>
#include <pthread.h>

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both;

static void *work(void *first)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(first == locks ? locks + 1 : locks); // here
    return NULL;
}

int main(int argc, char **argv)
{
    int provided, rank;
    pthread_t threads[2];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pthread_barrier_init(&both, NULL, 2);
    for (int i = 0; i < 2 * rank; i++) pthread_create(&threads[i], NULL, work, &locks[i]);
    if (rank == 1) pthread_join(threads[0], NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
