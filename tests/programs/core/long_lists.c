// ranks: 2
// Completes hundreds of requests at once and one by one, in an order that is not the list's.
#include "expect.h"

enum { COUNT = 301 };

static int values[COUNT];
static MPI_Request requests[COUNT];

static void exchange(int other)
{
    for (int tag = 0; tag < COUNT; tag++) {
        values[tag] = -1;
        requests[tag] = MPI_REQUEST_NULL;
        if (tag % 50 < 30) OK(MPI_Irecv(&values[tag], 1, MPI_INT, other, tag, MPI_COMM_WORLD, &requests[tag]));
    }
    OK(MPI_Barrier(MPI_COMM_WORLD));
    for (int i = 0, tag = 0; i < COUNT; i++, tag = (tag + 100) % COUNT)
        if (tag % 50 < 30) OK(MPI_Send(&tag, 1, MPI_INT, other, tag, MPI_COMM_WORLD));
}

int main(int argc, char **argv)
{
    static MPI_Status statuses[COUNT];
    int rank, index, completed = 0;
    OK(MPI_Init(&argc, &argv));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    exchange(1 - rank);
    OK(MPI_Waitall(COUNT, requests, statuses));
    for (int tag = 0; tag < COUNT; tag++)
        CHECK(tag % 50 < 30 ? values[tag] == tag && statuses[tag].MPI_TAG == tag : statuses[tag].MPI_TAG == MPI_ANY_TAG);

    exchange(1 - rank);
    for (; MPI_Waitany(COUNT, requests, &index, statuses) == MPI_SUCCESS && index != MPI_UNDEFINED; completed++)
        CHECK(values[index] == index && statuses->MPI_TAG == index && requests[index] == MPI_REQUEST_NULL);
    CHECK(completed == 6 * 30 + 1);
    OK(MPI_Finalize());
    if (rank == 0) puts("ok");
}
