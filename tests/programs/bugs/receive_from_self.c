// ranks: 3
// expect: deadlock itself
// A loop over the workers starts at rank 0.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int value;
    if (rank != 0) MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    for (int worker = 0; rank == 0 && worker < 3; worker++)
        MPI_Recv(&value, 1, MPI_INT, worker, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // here
    MPI_Finalize();
    return 0;
}
