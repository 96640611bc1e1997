// ranks: 2
// expect: overlap
// Two pending receives share an element.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int values[7] = {0};
    if (rank == 0) {
        MPI_Send(values, 4, MPI_INT, 1, 0, MPI_COMM_WORLD);
        MPI_Send(values, 4, MPI_INT, 1, 1, MPI_COMM_WORLD);
    } else {
        MPI_Request requests[2];
        MPI_Irecv(values, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[0]); // here
        MPI_Irecv(values + 3, 4, MPI_INT, 0, 1, MPI_COMM_WORLD, &requests[1]); // here
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
