// ranks: 2
// expect: assertion
// An assertion holds on rank 0 only.
#include <mpi.h>
#include <assert.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    assert(rank == 0); // here
    MPI_Finalize();
    return 0;
}
