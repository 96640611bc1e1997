// ranks: 2
// A send of any mode and size can be cancelled until it is matched, and takes only itself back.
#include <mpi.h>

#include "../check.h"

#define WORLD MPI_COMM_WORLD
enum { LONGEST = 50000, RACES = 300 };

typedef int Start(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static int rank, data[LONGEST];

static int was_cancelled(MPI_Request *request) {
    MPI_Status status;
    int cancelled;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled;
}

// Rank 1 finds these values, in this order, and nothing after them.
static void expect(int count, const int *values) {
    int last = -1;
    MPI_Barrier(WORLD);
    if (rank == 0) MPI_Send(&last, 1, MPI_INT, 1, 0, WORLD);
    for (int i = 0; i <= count && rank == 1; i++) {
        MPI_Recv(data, LONGEST, MPI_INT, 0, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        CHECK(data[0] == (i < count ? values[i] : last));
    }
}

static void every_mode_and_size(void) {
    Start *starts[] = {MPI_Isend,     MPI_Ibsend,     MPI_Issend,
                       MPI_Send_init, MPI_Bsend_init, MPI_Ssend_init};
    int counts[] = {0, 1, 100, 3000, 10000, LONGEST};
    for (int way = 0; way < 6 && rank == 0; way++) {
        for (int size = 0; size < 6; size++) {
            MPI_Request request;
            starts[way](data, counts[size], MPI_INT, 1, 5, WORLD, &request);
            if (way >= 3) MPI_Start(&request);
            CHECK(was_cancelled(&request));
            if (way >= 3) MPI_Request_free(&request);
        }
    }
    expect(0, NULL);
}

// The first has ended, so the second may have taken over whatever named it.
static void one_among_its_like(void) {
    int values[] = {1, 2, 3, 4};
    MPI_Request requests[3];
    if (rank == 0) {
        MPI_Bsend(&values[0], 1, MPI_INT, 1, 5, WORLD);
        for (int i = 0; i < 3; i++) MPI_Isend(&values[i + 1], 1, MPI_INT, 1, 5, WORLD, &requests[i]);
        MPI_Cancel(&requests[0]);
        CHECK(was_cancelled(&requests[0]) && was_cancelled(&requests[2]));
    }
    expect(2, (int[]){1, 3});
    if (rank == 0) MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

// So many that the receiver's queue is indexed.
static void many_among_their_like(void) {
    enum { MANY = 200 };
    int values[MANY], kept[MANY / 2];
    MPI_Request requests[MANY];
    for (int i = 0; i < MANY; i++) values[i] = kept[i / 2] = i;
    for (int i = 0; i < MANY && rank == 0; i++)
        (i % 4 < 2 ? MPI_Isend : MPI_Issend)(&values[i], 1, MPI_INT, 1, 5, WORLD, &requests[i]);
    for (int i = 0; i < MANY && rank == 0; i += 2) CHECK(was_cancelled(&requests[i]));
    expect(MANY / 2, kept);
    if (rank == 0) MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
}

static void too_late(void) {
    int values[] = {1, 2}, got;
    MPI_Request requests[2];
    for (int i = 0; i < 2 && rank == 0; i++)
        MPI_Isend(&values[i], 1, MPI_INT, 1, 5, WORLD, &requests[i]);
    if (rank == 1) MPI_Recv(&got, 1, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    if (rank == 0) CHECK(!was_cancelled(&requests[0]));
    expect(1, &values[1]);
    if (rank == 0) MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

// Whichever side wins, a message is either cancelled or received.
static void racing_the_receiver(void) {
    char fates[RACES] = {0};
    int value = RACES;
    for (int race = 0; race < RACES && rank == 0; race++) {
        MPI_Request request;
        int flag;
        MPI_Isend(&race, 1, MPI_INT, 1, 5, WORLD, &request);
        for (int i = 0; i < race % 8; i++) MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
        fates[race] = (char)was_cancelled(&request);
    }
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 5, WORLD);
    while (rank == 1) {
        MPI_Recv(&value, 1, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE);
        if (value == RACES) break;
        fates[value]++;
    }
    MPI_Allreduce(MPI_IN_PLACE, fates, RACES, MPI_SIGNED_CHAR, MPI_SUM, WORLD);
    for (int race = 0; race < RACES; race++) CHECK(fates[race] == 1);
}

int main(void) {
    static char room[2 * (sizeof data + MPI_BSEND_OVERHEAD)];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Buffer_attach(room, sizeof room);
    every_mode_and_size();
    MPI_Barrier(WORLD);
    one_among_its_like();
    MPI_Barrier(WORLD);
    many_among_their_like();
    MPI_Barrier(WORLD);
    too_late();
    MPI_Barrier(WORLD);
    racing_the_receiver();
    MPI_Finalize();
    if (rank == 0) puts("ok");
}
