// ranks: 2
// expect: count mismatch
// The root of a gather expects more from rank 1 than it sends.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int mine[2] = {0}, all[5], counts[] = {2, 3}, offsets[] = {0, 2};
    MPI_Gatherv(mine, 2, MPI_INT, all, counts, offsets, MPI_INT, 0, MPI_COMM_WORLD); // here
    MPI_Finalize();
    return 0;
}
