// ranks: 2
// expect: root mismatch
// Every rank names itself as the root.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int value = rank;
    MPI_Bcast(&value, 1, MPI_INT, rank, MPI_COMM_WORLD); // here
    MPI_Finalize();
    return 0;
}
