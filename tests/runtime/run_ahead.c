// Loops of collectives in which the last rank need not wait. It says how far it ever got ahead of
// rank 0, which publishes its step in a window.
#include <mpi.h>
#include <stdio.h>

enum { STEPS = 3000, KINDS = 9 };

static void step(int kind, int last, MPI_Request *persistent)
{
    static int one = 1, all[64];
    MPI_Request request;
    MPI_Comm copy;
    switch (kind) {
    case 0: MPI_Reduce(&one, all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD); break;
    case 1: MPI_Bcast(all, 1, MPI_INT, last, MPI_COMM_WORLD); break;
    case 2: MPI_Gather(&one, 1, MPI_INT, all, 1, MPI_INT, 0, MPI_COMM_WORLD); break;
    case 3: MPI_Scatter(all, 1, MPI_INT, &one, 1, MPI_INT, last, MPI_COMM_WORLD); break;
    case 4: MPI_Bcast(all, 0, MPI_INT, last, MPI_COMM_WORLD); break;
    case 5: MPI_Comm_dup(MPI_COMM_WORLD, &copy), MPI_Comm_free(&copy); break;
    case 6:
        MPI_Ireduce(&one, all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        break;
    case 7:
        MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_Comm_free(&copy);
        break;
    default: MPI_Start(persistent), MPI_Wait(persistent, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    int rank, size, reached = 0, seen, data = 0, lead = 0;
    MPI_Win window;
    MPI_Request persistent;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_create(&reached, sizeof reached, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Bcast_init(&data, 1, MPI_INT, size - 1, MPI_COMM_WORLD, MPI_INFO_NULL, &persistent);
    MPI_Win_lock_all(0, window);
    for (int i = 0; i < KINDS * STEPS; i++) {
        MPI_Fetch_and_op(&i, &seen, MPI_INT, 0, 0, rank == 0 ? MPI_REPLACE : MPI_NO_OP, window);
        MPI_Win_flush(0, window);
        if (i - seen > lead) lead = i - seen;
        step(i / STEPS, size - 1, &persistent);
    }
    MPI_Win_unlock_all(window);
    if (rank == size - 1) printf("%d\n", lead);

    // A program may count on running ahead, though the standard does not promise it. The barrier
    // is then still open when the job stands still, and its last member only polls.
    MPI_Request barrier;
    MPI_Comm aside;
    int has_ended = 0;
    MPI_Comm_dup(MPI_COMM_WORLD, &aside);
    if (rank != 0) MPI_Ibarrier(aside, &barrier);
    if (rank == 0) MPI_Recv(&data, 1, MPI_INT, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < STEPS; i++) step(1, size - 1, NULL);
    if (rank == size - 1) MPI_Send(&data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    if (rank == 0) MPI_Ibarrier(aside, &barrier);
    while (!has_ended) MPI_Test(&barrier, &has_ended, MPI_STATUS_IGNORE);

    MPI_Comm_free(&aside);
    MPI_Request_free(&persistent);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
