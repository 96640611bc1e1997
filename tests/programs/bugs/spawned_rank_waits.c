// ranks: 1
// expect: deadlock MPI_Recv spawned
// A parent and the rank that it spawned each wait for the other's message.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE); // here
    MPI_Finalize();
}
