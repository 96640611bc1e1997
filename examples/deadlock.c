// Wrong on purpose: each rank waits for its left neighbour before it sends to
// its right one, so nobody ever sends. Mend it with MPI_Sendrecv.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int left = (rank + size - 1) % size;
    int right = (rank + 1) % size;

    int heard;
    printf("Rank %d waits for rank %d\n", rank, left);
    MPI_Recv(&heard, 1, MPI_INT, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&rank, 1, MPI_INT, right, 0, MPI_COMM_WORLD);
    printf("Rank %d heard from rank %d\n", rank, heard);

    MPI_Finalize();
    return 0;
}
