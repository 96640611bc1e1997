// ranks: 2
// flags: -fopenmp
// expect: deadlock lock MPI_Recv holding
// A thread waits for a message while it holds the lock that the sending thread needs.
#include <mpi.h>
#include <omp.h>

int main(int argc, char **argv)
{
    int provided, rank, value = 0;
    omp_lock_t lock;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
        int receives = omp_get_thread_num() == 0;
        if (receives) omp_set_lock(&lock);
#pragma omp barrier
        if (receives) {
            MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // here
        } else {
            omp_set_lock(&lock); // here
            MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
        }
        omp_unset_lock(&lock);
    }
    MPI_Finalize();
}
