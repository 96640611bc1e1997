// ranks: 4
// expect: collective deadlock
// Only the even ranks call the barrier.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank % 2 == 0) MPI_Barrier(MPI_COMM_WORLD); // here
    MPI_Finalize();
    return 0;
}
