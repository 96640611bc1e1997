// `manager PROGRAM RANKS` spawns workers, and prints the sum of their ranks.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Comm workers;
    int sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_spawn(argv[1], MPI_ARGV_NULL, atoi(argv[2]), MPI_INFO_NULL, 0, MPI_COMM_SELF, &workers, MPI_ERRCODES_IGNORE);
    MPI_Reduce(NULL, &sum, 1, MPI_INT, MPI_SUM, MPI_ROOT, workers);
    printf("%d\n", sum);
    MPI_Comm_disconnect(&workers);
    MPI_Finalize();
}
