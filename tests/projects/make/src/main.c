#include <stdio.h>

#include "norm.h"

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double length = norm(COMPONENT, MPI_COMM_WORLD);
    if (rank == 0) printf("length %g\n", length);
    return MPI_Finalize();
}
