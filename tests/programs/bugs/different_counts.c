// ranks: 2
// expect: mismatch
// The root broadcasts fewer elements than the others expect.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int values[8] = {0};
    if (rank == 0)
        MPI_Bcast(values, 4, MPI_INT, 0, MPI_COMM_WORLD); // here
    else
        MPI_Bcast(values, 8, MPI_INT, 0, MPI_COMM_WORLD); // here
    MPI_Finalize();
    return 0;
}
