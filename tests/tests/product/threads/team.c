// flags: -fopenmp
// A team shares a computation, and each thread then sends its part to the next rank.
#include <mpi.h>
#include <omp.h>

int main(int argc, char **argv)
{
    int provided, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
#pragma omp parallel
    {
        double part = 0;
        int tag = omp_get_thread_num();
#pragma omp for
        for (int i = 1; i < 4000000; i++) part += 1.0 / i;
        MPI_Sendrecv_replace(&part, 1, MPI_DOUBLE, (rank + 1) % size, tag, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
}
