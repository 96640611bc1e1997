// ranks: 3
// expect: collective mismatch
// Only the root calls a broadcast, on a communicator that is never used again.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int value = 1;
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    if (rank == 0) MPI_Bcast(&value, 1, MPI_INT, 0, copy); // here
    MPI_Finalize();
    return 0;
}
