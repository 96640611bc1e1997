// ranks: 4
// A server of two ranks publishes a port, and serves two clients of one rank each.
#include <string.h>

#include "../core/expect.h"

int main(int argc, char **argv)
{
    MPI_Comm group, inter;
    char port[MPI_MAX_PORT_NAME] = "";
    int rank, size, sum = 0;
    OK(MPI_Init(&argc, &argv));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    OK(MPI_Comm_split(MPI_COMM_WORLD, rank < 2 ? 0 : rank, 0, &group));
    if (rank == 1) {
        OK(MPI_Open_port(MPI_INFO_NULL, port));
        OK(MPI_Publish_name("sums", MPI_INFO_NULL, port));
    }
    OK(MPI_Barrier(MPI_COMM_WORLD));
    if (rank < 2) {
        for (int client = 0, number; client < 2; client++, sum += number) {
            OK(MPI_Comm_accept(port, MPI_INFO_NULL, 1, group, &inter));
            OK(MPI_Bcast(&number, 1, MPI_INT, 0, inter));
            OK(MPI_Comm_disconnect(&inter));
        }
        CHECK(sum == 2 + 3);
    } else {
        OK(MPI_Lookup_name("sums", MPI_INFO_NULL, port));
        OK(MPI_Comm_connect(port, MPI_INFO_NULL, 0, group, &inter));
        OK(MPI_Comm_remote_size(inter, &size));
        CHECK(size == 2);
        OK(MPI_Bcast(&rank, 1, MPI_INT, MPI_ROOT, inter));
        OK(MPI_Comm_disconnect(&inter));
    }
    if (rank == 1) {
        OK(MPI_Unpublish_name("sums", MPI_INFO_NULL, port));
        FAILS(MPI_ERR_SERVICE, MPI_Unpublish_name("sums", MPI_INFO_NULL, port));
        FAILS(MPI_ERR_NAME, MPI_Lookup_name("sums", MPI_INFO_NULL, (char[MPI_MAX_PORT_NAME]){0}));
        OK(MPI_Close_port(port));
        FAILS(MPI_ERR_PORT, MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter));
    }
    OK(MPI_Comm_free(&group));
    OK(MPI_Finalize());
    if (rank == 0) puts("ok");
}
