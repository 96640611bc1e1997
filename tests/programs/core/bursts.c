// ranks: 2
// faulty: it lists a request twice in one wait.
// The receives of a burst match in the order of their calls, whatever comes between or after them.
#include "expect.h"

#define WORLD MPI_COMM_WORLD

enum { BURST = 75, LONG = 1000 };

static int rank, values[BURST][LONG];
static MPI_Request requests[BURST];
static MPI_Status statuses[BURST];

static void post(int index, int count)
{
    int source = index % 3 ? 0 : MPI_ANY_SOURCE, tag = index % 4 ? 0 : MPI_ANY_TAG;
    values[index][0] = -1;
    OK(MPI_Irecv(values[index], count, MPI_INT, source, tag, WORLD, &requests[index]));
}

static void post_all(int first, int end)
{
    for (int index = first; index < end; index++) post(index, 1);
}

// Rank 0 sends the numbers below `count`, each once its receiver has taken the last.
static void send_numbers(int count)
{
    for (int number = 0; number < count; number++) OK(MPI_Ssend(&number, 1, MPI_INT, 1, 0, WORLD));
}

static void expect_numbers(int count)
{
    OK(MPI_Waitall(count, requests, MPI_STATUSES_IGNORE));
    for (int index = 0; index < count; index++) CHECK(values[index][0] == index);
}

enum Other { LONG_ONE, WITH_GAPS, PERSISTENT, BLOCKING, MATCHED, OTHERS };

// The last message goes to a receive of another kind.
static void end_with(enum Other other, int length)
{
    MPI_Datatype gaps;
    MPI_Message message;
    MPI_Request request;
    int *last = values[length];
    OK(MPI_Type_vector(2, 1, 2, MPI_INT, &gaps));
    OK(MPI_Type_commit(&gaps));
    post_all(0, length);
    *last = -1;
    switch (other) {
    case LONG_ONE:
        OK(MPI_Irecv(last, LONG, MPI_INT, 0, 0, WORLD, &request));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        break;
    case WITH_GAPS:
        OK(MPI_Irecv(last, 1, gaps, 0, 0, WORLD, &request));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        break;
    case PERSISTENT:
        OK(MPI_Recv_init(last, 1, MPI_INT, 0, 0, WORLD, &request));
        OK(MPI_Start(&request));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        OK(MPI_Request_free(&request));
        break;
    case BLOCKING:
        OK(MPI_Recv(last, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
        break;
    default:
        OK(MPI_Mprobe(0, 0, WORLD, &message, MPI_STATUS_IGNORE));
        OK(MPI_Mrecv(last, 1, MPI_INT, &message, MPI_STATUS_IGNORE));
    }
    expect_numbers(length);
    CHECK(*last == length);
    OK(MPI_Type_free(&gaps));
}

static void cancel_the_last(void)
{
    int cancelled;
    post_all(0, 6);
    OK(MPI_Cancel(&requests[5]));
    OK(MPI_Wait(&requests[5], statuses));
    OK(MPI_Test_cancelled(statuses, &cancelled));
    CHECK(cancelled);
    OK(MPI_Barrier(WORLD));
    expect_numbers(5);
}

static int post_in_callback(MPI_Comm comm, int keyval, void *value, void *extra)
{
    post_all(0, 6);
    return MPI_SUCCESS;
}

// The sender gets to the barrier only once the callback's receives have matched.
static void begin_within_a_call(void)
{
    int keyval;
    OK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, post_in_callback, &keyval, NULL));
    OK(MPI_Comm_set_attr(WORLD, keyval, NULL));
    OK(MPI_Comm_delete_attr(WORLD, keyval));
    OK(MPI_Barrier(WORLD));
    expect_numbers(6);
    OK(MPI_Comm_free_keyval(&keyval));
}

// Those before the failure keep their statuses, and those after it get theirs.
static void truncate_one(void)
{
    for (int index = 0; index < 9; index++) post(index, index != 4);
    FAILS(MPI_ERR_IN_STATUS, MPI_Waitall(9, requests, statuses));
    for (int index = 0; index < 9; index++) {
        CHECK(requests[index] == MPI_REQUEST_NULL && statuses[index].MPI_SOURCE == 0);
        CHECK(class_of(statuses[index].MPI_ERROR) == (index == 4 ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
        CHECK(values[index][0] == (index == 4 ? -1 : index));
    }
}

static void list_one_twice(void)
{
    post_all(0, 4);
    requests[4] = requests[1];
    OK(MPI_Waitall(5, requests, statuses));
    CHECK(statuses[1].MPI_SOURCE == 0 && statuses[4].MPI_SOURCE == MPI_ANY_SOURCE && values[3][0] == 3);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (enum Other other = 0; other < OTHERS; other++) {
        for (int length = 1; length < BURST; length += length < 5 ? 1 : 7) {
            if (rank == 0) send_numbers(length + 1);
            else end_with(other, length);
        }
    }
    if (rank == 0) {
        OK(MPI_Barrier(WORLD));
        send_numbers(5);
        send_numbers(6);
        OK(MPI_Barrier(WORLD));
        send_numbers(9);
        send_numbers(4);
    } else {
        cancel_the_last();
        begin_within_a_call();
        truncate_one();
        list_one_twice();
    }
    MPI_Barrier(WORLD);
    MPI_Finalize();
    if (rank == 0) puts("ok");
    return 0;
}
