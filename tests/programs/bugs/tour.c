// ranks: 2
// expect: deadlock
// Leaves every kind of event in a trace, and then both ranks send synchronously.
#include <mpi.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    int rank, key, found, values[3] = {0}, *cell;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    for (int polls = 0; polls < 1000; polls++)
        MPI_Iprobe(MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);

    if (rank == 0)
        MPI_Send(values, 3, MPI_INT, 1, 5, MPI_COMM_WORLD);
    else
        MPI_Recv(values, 3, MPI_INT, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) MPI_Put(&rank, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);

    MPI_Ssend(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD); // here
    MPI_Finalize();
    return 0;
}
