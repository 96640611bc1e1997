// ranks: 1
// expect: stack overflow
// A local array is larger than the whole stack.
#include <mpi.h>

__attribute__((noinline)) static void sum_grid(void)
{
    volatile double grid[2000][2000];
    grid[0][0] = 1; // here
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    sum_grid();
    MPI_Finalize();
    return 0;
}
