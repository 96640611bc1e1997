// ranks: 2
// expect: trap bounds
// Rank 1 indexes far past the end of an array.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    static volatile int cells[4];
    cells[rank * 400000000] = 1; // here
    MPI_Finalize();
    return 0;
}
