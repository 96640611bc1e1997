// ranks: 2
// expect: MPI_Finalize
// One rank leaves while the other waits for it.
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1) exit(5); // here
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
