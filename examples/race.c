// Wrong on purpose, but only now and then: rank 0 trusts that the last rank's
// message is never the first to come. Explore finds a seed for which it is.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    if (rank > 0) MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);

    for (int turn = 1; rank == 0 && turn < size; turn++) {
        int sender;
        MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        printf("Message %d came from rank %d\n", turn, sender);
        if (turn == 1 && sender == size - 1) MPI_Abort(MPI_COMM_WORLD, 1);
    }

    MPI_Finalize();
    return 0;
}
