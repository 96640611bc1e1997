// ranks: 2
// expect: truncate 40 16
// Ten ints are sent to a buffer of four.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int values[10] = {0};
    if (rank == 0)
        MPI_Send(values, 10, MPI_INT, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(values, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // here
    MPI_Finalize();
    return 0;
}
