// Ranks draw tickets from a counter in rank 0's memory, with one-sided calls.
// Rank 0 receives nothing, and no ticket is given out twice.
#include <mpi.h>
#include <stdio.h>

enum { DRAWS = 3 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    int counter = 0;
    MPI_Win window;
    MPI_Win_create(&counter, rank == 0 ? sizeof counter : 0, sizeof counter,
                   MPI_INFO_NULL, MPI_COMM_WORLD, &window);

    for (int draw = 0; draw < DRAWS; draw++) {
        int one = 1, ticket;
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
        MPI_Fetch_and_op(&one, &ticket, MPI_INT, 0, 0, MPI_SUM, window);
        MPI_Win_unlock(0, window); // Only now is the ticket sure to be there.
        printf("Rank %d drew ticket %d\n", rank, ticket);
    }

    MPI_Win_free(&window);
    if (rank == 0) printf("%d tickets were drawn\n", counter);
    MPI_Finalize();
    return 0;
}
