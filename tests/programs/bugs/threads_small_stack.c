// ranks: 1
// expect: stack overflow pthread_attr_setstacksize
// A thread's array is larger than its stack, which lies in the heap.
#include <mpi.h>
#include <pthread.h>

static void *work(void *unused)
{ // here
    double field[100000];
    MPI_Bcast(field, 100000, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    pthread_t thread;
    pthread_attr_t small;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_create(&thread, &small, work, NULL);
    pthread_join(thread, NULL);
    MPI_Finalize();
}
