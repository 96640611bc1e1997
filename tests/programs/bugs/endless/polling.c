// ranks: 2
// expect: polls
// Each rank polls for a message that the other never sends.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int arrived = 0;
    while (!arrived)
        MPI_Iprobe(1 - rank, 0, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE); // here
    MPI_Finalize();
    return 0;
}
