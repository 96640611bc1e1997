// Every rank runs this same program, and tells itself apart by its rank.
// Try more ranks, or give a seed to see the lines come in another order.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);

    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("Hello from rank %d of %d\n", rank, size);

    MPI_Finalize();
    return 0;
}
