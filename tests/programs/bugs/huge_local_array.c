// ranks: 1
// expect: stack overflow
// A local array is larger than the whole stack.
#include <mpi.h>
#include <string.h>

__attribute__((noinline)) static void share_grid(void)
{
    double grid[2000][2000];
    memset(grid, 0, sizeof grid); // here
    MPI_Bcast(grid, 2000 * 2000, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    share_grid();
    MPI_Finalize();
    return 0;
}
