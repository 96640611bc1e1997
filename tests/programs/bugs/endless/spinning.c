// ranks: 3
// expect: timed out
// Rank 1 never leaves its loop, and the others wait for it.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    volatile int converged = rank != 1;
    while (!converged) {} // here
    MPI_Barrier(MPI_COMM_WORLD); // here
    MPI_Finalize();
    return 0;
}
