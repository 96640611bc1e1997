// ranks: 1
// expect: stack overflow
// A variable-length array is larger than the whole stack.
#include <mpi.h>
#include <string.h>

__attribute__((noinline)) static void share_grid(int side)
{
    double grid[side][side];
    memset(grid, 0, sizeof grid); // here
    MPI_Bcast(grid, side * side, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    share_grid(2000 * argc);
    MPI_Finalize();
    return 0;
}
