// Rank 1 goes to the limits of its memory and its stack, or past one as the argument says.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LIMIT = 16 << 20, BIAS = 256 << 20 };

static volatile int own;

static int descend(int depth)
{
    return depth == 0 ? 0 : descend(depth - 1) ^ own;
}

int main(int argc, char **argv)
{
    int rank, size, intact;
    own = 1;
    if (strcmp(argv[1], "fill") == 0) {
        MPI_Init(&argc, &argv);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
        own = rank;
        MPI_Barrier(MPI_COMM_WORLD);
        for (volatile char *block; rank == 1 && (block = malloc(4096));) memset((char *)block, -1, 4096), *block = 1;
        if (rank == 1) descend(100000);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Reduce(&(int){own == rank}, &intact, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
        if (rank == 0) printf("%d intact\n", intact);
        return MPI_Finalize();
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *end = (char *)BIAS + (__builtin_wasm_memory_size(0) << 16);
    if (rank == 1 && strcmp(argv[1], "end") == 0) *(volatile int *)(end - 2) = 1;
    // Where the next memory has its own `own`.
    if (rank == 1 && strcmp(argv[1], "next") == 0) *(&own + LIMIT / sizeof own) = 2;
    if (rank == 1 && strcmp(argv[1], "recurse") == 0) descend(-1);
    return MPI_Finalize();
}
