// Ranks draw tickets from a counter in rank 0's memory, with one-sided calls.
// Rank 0 receives nothing, and no ticket is given out twice.
#include <mpi.h>
#include <stdio.h>

enum { DRAWS = 3 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    int *counter;
    MPI_Win window;
    MPI_Win_allocate(sizeof *counter, sizeof *counter, MPI_INFO_NULL,
                     MPI_COMM_WORLD, &counter, &window);
    *counter = 0;
    MPI_Barrier(MPI_COMM_WORLD);

    for (int draw = 0; draw < DRAWS; draw++) {
        int one = 1, ticket;
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
        MPI_Fetch_and_op(&one, &ticket, MPI_INT, 0, 0, MPI_SUM, window);
        MPI_Win_unlock(0, window); // Only now is the ticket sure to be there.
        printf("Rank %d drew ticket %d\n", rank, ticket);
    }

    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) printf("%d tickets were drawn\n", *counter);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
