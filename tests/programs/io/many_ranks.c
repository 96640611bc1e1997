// ranks: 70
// Ranks that do not keep a shared file open between calls still read and write it in order.
#include <mpi.h>

#include "../core/expect.h"

int main(int argc, char **argv)
{
    int rank, size, found = -1;
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    OK(MPI_File_open(MPI_COMM_WORLD, "io_many_ranks.tmp", mode, MPI_INFO_NULL, &file));
    OK(MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    const int mirror = size - 1 - rank;
    OK(MPI_File_read_at_all(file, mirror * sizeof(int), &found, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(found == mirror);
    OK(MPI_File_close(&file));
    MPI_Finalize();
    if (rank == 0) puts("ok");
    return 0;
}
