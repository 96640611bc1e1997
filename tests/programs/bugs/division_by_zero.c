// ranks: 3
// expect: trap zero
// Rank 2 gets no items, and averages them.
#include <mpi.h>
#include <stdio.h>

static int average(int sum, int items)
{
    return sum / items; // here
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("%d\n", average(100, 2 - rank));
    MPI_Finalize();
    return 0;
}
