// ranks: 4
// expect: MPI_ERR_RANK
// The last rank sends to a neighbour that does not exist.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int value;
    MPI_Send(&rank, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD); // here
    if (rank > 0) MPI_Recv(&value, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
