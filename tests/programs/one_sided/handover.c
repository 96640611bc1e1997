// ranks: 2
// A rank resets its own flag once it has fetched the other's update. That is no race, even if the
// update comes while the fetch is under way.
#include "../core/expect.h"

int main(int argc, char **argv)
{
    int rank, *flag;
    MPI_Win window;
    OK(MPI_Init(&argc, &argv));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    OK(MPI_Win_allocate(sizeof *flag, sizeof *flag, MPI_INFO_NULL, MPI_COMM_WORLD, &flag, &window));
    OK(MPI_Win_lock_all(0, window));
    for (int round = 1, seen = 0; round <= 100; round++) {
        if (rank == 1) {
            OK(MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
            OK(MPI_Accumulate(&round, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window));
            OK(MPI_Win_flush(0, window));
            continue;
        }
        *flag = 0;
        OK(MPI_Win_sync(window));
        OK(MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD));
        do {
            OK(MPI_Fetch_and_op(NULL, &seen, MPI_INT, 0, 0, MPI_NO_OP, window));
            OK(MPI_Win_flush(0, window));
        } while (seen == 0);
        CHECK(seen == round);
    }
    OK(MPI_Win_unlock_all(window));
    OK(MPI_Win_free(&window));
    OK(MPI_Finalize());
    if (rank == 0) puts("ok");
}
