// ranks: 2
// A message that arrives while its receiver waits obeys the same rules as one that came before.
#include <mpi.h>
#include <string.h>

#include "../check.h"

#define WORLD MPI_COMM_WORLD
enum { LONGEST = 240, ROUNDS = 100, UNTOUCHED = 0xee };

static int rank;

// The ranks take turns, so each is mostly waiting already when its message comes.
static void every_length_into_any_room(int spare) {
    unsigned char bytes[LONGEST + 8];
    for (int turn = 2; turn < 2 * LONGEST; turn++) {
        int length = turn / 2, room = length + spare, fitting = spare < 0 ? room : length;
        int class, count;
        MPI_Status status;
        if (turn % 2 == rank) {
            for (int i = 0; i < length; i++) bytes[i] = (unsigned char)(turn + i);
            MPI_Send(bytes, length, MPI_BYTE, !rank, turn, WORLD);
            continue;
        }
        memset(bytes, UNTOUCHED, sizeof bytes);
        int code = MPI_Recv(bytes, room, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        MPI_Error_class(code, &class);
        MPI_Get_count(&status, MPI_BYTE, &count);
        CHECK(class == (spare < 0 ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
        CHECK(count == fitting && status.MPI_SOURCE == !rank && status.MPI_TAG == turn);
        for (int i = 0; i < (int)sizeof bytes; i++)
            CHECK(bytes[i] == (i < fitting ? (unsigned char)(turn + i) : UNTOUCHED));
    }
}

// Tag 0 is sent twice, then tag 1 twice.
static void the_oldest_receive_that_fits_takes_it(int oldest_tag) {
    int got[4];
    MPI_Request requests[3];
    if (rank == 1) {
        MPI_Irecv(&got[0], 1, MPI_INT, 0, oldest_tag, WORLD, &requests[0]);
        MPI_Irecv(&got[1], 1, MPI_INT, 0, 0, WORLD, &requests[1]);
        MPI_Irecv(&got[2], 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &requests[2]);
    }
    MPI_Barrier(WORLD);
    for (int i = 0; i < 4 && rank == 0; i++) MPI_Send(&i, 1, MPI_INT, 1, i / 2, WORLD);
    if (rank == 0) return;
    MPI_Recv(&got[3], 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    CHECK(!memcmp(got, oldest_tag ? (int[]){2, 0, 1, 3} : (int[]){0, 1, 2, 3}, sizeof got));
}

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int spare = -1; spare <= 1; spare++) every_length_into_any_room(spare);
    for (int round = 0; round < ROUNDS; round++) the_oldest_receive_that_fits_takes_it(round % 2);
    MPI_Finalize();
    if (rank == 0) puts("ok");
}
