// ranks: 4
// expect: deadlock cycle
// Rank 0 awaits a result that is sent only after a barrier, in a profiled helper.
#include <mpi.h>

int MPI_Recv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    return PMPI_Recv(buffer, count, type, source, tag, comm, status);
}

static void collect_result(void)
{
    int result;
    MPI_Recv(&result, 1, MPI_INT, 3, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // here
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) collect_result();
    MPI_Barrier(MPI_COMM_WORLD); // here
    if (rank == 3) MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
