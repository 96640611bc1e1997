// ranks: 3
// expect: mismatch operation
// One rank takes the maximum where the others take the sum.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int result;
    if (rank == 0)
        MPI_Allreduce(&rank, &result, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); // here
    else
        MPI_Allreduce(&rank, &result, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // here
    MPI_Finalize();
    return 0;
}
