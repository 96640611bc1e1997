#include <mpi.h>

int census(MPI_Comm comm)
{
    int count = 1;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, comm);
    return count;
}
