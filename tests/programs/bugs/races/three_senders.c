// ranks: 4
// expect: assertion
// Rank 0 fails only if the workers answer in the order 3, 1, 2.
#include <mpi.h>
#include <assert.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        int order = 0;
        for (int answers = 0; answers < 3; answers++) {
            int worker;
            MPI_Recv(&worker, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            order = 10 * order + worker;
        }
        printf("order %d\n", order);
        assert(order != 312); // here
    } else {
        MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
