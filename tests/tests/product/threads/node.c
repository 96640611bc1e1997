// Nodes of as many ranks as the argument says share a window, and nothing else.
#include <mpi.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "../../../programs/check.h"

int main(int argc, char **argv)
{
    int world, rank, size, unit, *mine, *theirs;
    MPI_Comm node;
    MPI_Win window;
    MPI_Aint bytes;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &size);
    CHECK(size == atoi(argv[1]) && rank == world % size);
    char host[64], processor[MPI_MAX_PROCESSOR_NAME];
    MPI_Get_processor_name(processor, &unit);
    CHECK(gethostname(host, sizeof host) == 0 && strcmp(host, processor) == 0);
    for (int round = 0; round < 3; round++) {
        // The first rank has no part, and the others' lie end to end.
        MPI_Win_allocate_shared(rank * 30000 * sizeof *mine, sizeof *mine, MPI_INFO_NULL, node, &mine, &window);
        if (rank > 0) *mine = world + round;
        MPI_Win_fence(0, window);
        for (int other = 1; other < size; other++) {
            MPI_Win_shared_query(window, other, &bytes, &unit, &theirs);
            CHECK(bytes == other * 30000 * unit && *theirs == world - rank + other + round);
            CHECK(other != rank + 1 || theirs == mine + rank * 30000);
        }
        MPI_Win_shared_query(window, MPI_PROC_NULL, &bytes, &unit, &theirs);
        CHECK(bytes == 30000 * unit);
        MPI_Win_fence(0, window);
        // The last rank goes first, while the others spin without calling MPI.
        atomic_int *turn = (atomic_int *)theirs + 1;
        while (atomic_load(turn) != size - 1 - rank) {}
        atomic_fetch_add(turn, 1);
        MPI_Win_fence(0, window);
        int seen;
        MPI_Get(&seen, 1, MPI_INT, 1, 1, 1, MPI_INT, window);
        MPI_Win_fence(0, window);
        CHECK(seen == size);
        MPI_Win_free(&window);

        int *own = malloc(1 << 20);
        for (int i = 0; i < 1 << 18; i++) own[i] = world;
        MPI_Barrier(node);
        for (int i = 0; i < 1 << 18; i++) CHECK(own[i] == world);
        free(own);
    }
    MPI_Info apart;
    MPI_Info_create(&apart);
    MPI_Info_set(apart, "alloc_shared_noncontig", "true");
    MPI_Win_allocate_shared(rank, 1, apart, node, &mine, &window);
    MPI_Win_shared_query(window, 0, &bytes, &unit, &theirs);
    CHECK(bytes == 0 && theirs == NULL && (mine != NULL) == (rank > 0));
    MPI_Win_free(&window);
    MPI_Info_free(&apart);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int code = MPI_Win_allocate_shared(4, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &window);
    MPI_Error_class(code, &code);
    CHECK(code == MPI_ERR_RMA_SHARED);
    MPI_Comm_free(&node);
    MPI_Finalize();
    if (world == 0) puts("ok");
}
