// A token goes round a ring of ranks, and each adds one to it.
// The timeline shows that only the rank with the token is ever at work.
#include <mpi.h>
#include <stdio.h>

enum { LAPS = 3, TAG = 0 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size < 2) {
        fprintf(stderr, "A ring needs at least 2 ranks.\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    int left = (rank + size - 1) % size;
    int right = (rank + 1) % size;

    int token = 0;
    for (int lap = 1; lap <= LAPS; lap++) {
        // Someone has to send first, or all would wait for ever.
        if (rank != 0)
            MPI_Recv(&token, 1, MPI_INT, left, TAG, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        token++;
        MPI_Send(&token, 1, MPI_INT, right, TAG, MPI_COMM_WORLD);
        if (rank == 0) {
            MPI_Recv(&token, 1, MPI_INT, left, TAG, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
            printf("After lap %d the token is %d\n", lap, token);
        }
    }

    MPI_Finalize();
    return 0;
}
