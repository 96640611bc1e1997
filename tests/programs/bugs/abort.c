// ranks: 4
// expect: abort 3
// The program gives up, with a code of its own.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 2) MPI_Abort(MPI_COMM_WORLD, 3); // here
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
