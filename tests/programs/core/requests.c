// ranks: 2
// The wait, test and get-status families, cancelling, freeing, and generalized requests.
#include <string.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD
#define SELF MPI_COMM_SELF
#define IGNORE MPI_STATUS_IGNORE

static int rank;

static int is_empty(const MPI_Status *status) {
    int count;
    OK(MPI_Get_count(status, MPI_BYTE, &count));
    return count == 0 && status->MPI_SOURCE == MPI_ANY_SOURCE && status->MPI_TAG == MPI_ANY_TAG &&
           status->MPI_ERROR == MPI_SUCCESS;
}

static void null_and_inactive(void) {
    int index, flag, count, indices[2], value;
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    OK(MPI_Recv_init(&value, 1, MPI_INT, 0, 0, SELF, &requests[1]));
    for (int i = 0; i < 2; i++) {
        memset(statuses, 1, sizeof statuses);
        OK(MPI_Wait(&requests[i], &statuses[0]));
        OK(MPI_Test(&requests[i], &flag, &statuses[1]));
        CHECK(flag && is_empty(&statuses[0]) && is_empty(&statuses[1]));
    }
    OK(MPI_Waitany(2, requests, &index, statuses));
    CHECK(index == MPI_UNDEFINED && is_empty(statuses));
    OK(MPI_Testany(2, requests, &index, &flag, statuses));
    CHECK(index == MPI_UNDEFINED && flag);
    OK(MPI_Waitsome(2, requests, &count, indices, statuses));
    CHECK(count == MPI_UNDEFINED);
    OK(MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE));
    CHECK(requests[1] != MPI_REQUEST_NULL);
    OK(MPI_Request_free(&requests[1]));
}

static void post(MPI_Request requests[4], int values[4]) {
    for (int i = 0; i < 4; i++) OK(MPI_Irecv(&values[i], 1, MPI_INT, 0, i, SELF, &requests[i]));
}

static void deliver(int tag) {
    OK(MPI_Ssend(&tag, 1, MPI_INT, 0, tag, SELF));
}

// Each call sees exactly the requests whose messages have been delivered.
static void families(void) {
    int values[4] = {0}, flag, index, count, indices[4];
    MPI_Request requests[4];
    MPI_Status statuses[4];
    post(requests, values);
    OK(MPI_Test(&requests[0], &flag, IGNORE));
    CHECK(!flag);
    OK(MPI_Request_get_status(requests[0], &flag, IGNORE));
    CHECK(!flag);
    OK(MPI_Testany(4, requests, &index, &flag, IGNORE));
    CHECK(!flag && index == MPI_UNDEFINED);
    OK(MPI_Testsome(4, requests, &count, indices, statuses));
    CHECK(count == 0);

    deliver(3);
    deliver(1);
    OK(MPI_Request_get_status(requests[3], &flag, statuses));
    CHECK(flag && statuses->MPI_TAG == 3 && values[3] == 3);
    OK(MPI_Request_get_status_any(4, requests, &index, &flag, statuses));
    CHECK(flag && index == 1 && statuses->MPI_TAG == 1);
    OK(MPI_Request_get_status_some(4, requests, &count, indices, statuses));
    CHECK(count == 2 && indices[0] == 1 && indices[1] == 3 && statuses[1].MPI_TAG == 3);
    OK(MPI_Request_get_status_all(4, requests, &flag, statuses));
    CHECK(!flag);
    OK(MPI_Testall(4, requests, &flag, statuses));
    CHECK(!flag && requests[1] != MPI_REQUEST_NULL);
    OK(MPI_Waitsome(4, requests, &count, indices, statuses));
    CHECK(count == 2 && indices[1] == 3 && requests[3] == MPI_REQUEST_NULL);

    deliver(2);
    OK(MPI_Waitany(4, requests, &index, statuses));
    CHECK(index == 2 && values[2] == 2 && requests[2] == MPI_REQUEST_NULL);
    deliver(0);
    OK(MPI_Request_get_status_all(4, requests, &flag, statuses));
    CHECK(flag && statuses[0].MPI_TAG == 0 && is_empty(&statuses[1]));
    OK(MPI_Testall(4, requests, &flag, MPI_STATUSES_IGNORE));
    CHECK(flag && requests[0] == MPI_REQUEST_NULL);
}

static int handled;

static void note(MPI_Comm *comm, int *code, ...) {
    CHECK(*comm == SELF);
    handled = *code;
}

// The handler is that of the request's communicator, and gets the request's own error.
static void error_in_status(void) {
    int values[4], count, indices[4];
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Errhandler handler;
    OK(MPI_Comm_create_errhandler(note, &handler));
    OK(MPI_Comm_set_errhandler(SELF, handler));
    OK(MPI_Errhandler_free(&handler));
    post(requests, values);
    deliver(0);
    OK(MPI_Ssend((int[]){5, 6}, 2, MPI_INT, 0, 2, SELF));
    FAILS(MPI_ERR_IN_STATUS, MPI_Testsome(4, requests, &count, indices, statuses));
    CHECK(count == 2 && statuses[0].MPI_ERROR == MPI_SUCCESS && values[2] == 5);
    CHECK(statuses[1].MPI_ERROR == MPI_ERR_TRUNCATE && handled == MPI_ERR_TRUNCATE);
    deliver(1);
    deliver(3);
    OK(MPI_Waitall(4, requests, statuses));
    OK(MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN));
}

static void misuse_goes_to_the_requests_communicator(void) {
    MPI_Comm comm;
    MPI_Request request;
    OK(MPI_Comm_dup(SELF, &comm));
    OK(MPI_Comm_set_errhandler(SELF, MPI_ERRORS_ARE_FATAL));
    OK(MPI_Ibsend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, comm, &request));
    FAILS(MPI_ERR_REQUEST, MPI_Start(&request));
    FAILS(MPI_ERR_REQUEST, MPI_Pready(0, request));
    FAILS(MPI_ERR_REQUEST, MPI_Grequest_complete(request));
    OK(MPI_Wait(&request, IGNORE));
    OK(MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN));
    OK(MPI_Comm_free(&comm));
}

static int was_cancelled(MPI_Request *request) {
    MPI_Status status;
    int cancelled;
    OK(MPI_Cancel(request));
    OK(MPI_Wait(request, &status));
    OK(MPI_Test_cancelled(&status, &cancelled));
    return cancelled;
}

static void cancelling(void) {
    int value = -1, found;
    MPI_Request request;
    OK(MPI_Issend(&value, 1, MPI_INT, 0, 9, SELF, &request));
    CHECK(was_cancelled(&request));
    OK(MPI_Iprobe(0, 9, SELF, &found, IGNORE));
    CHECK(!found);
    OK(MPI_Recv_init(&value, 1, MPI_INT, 0, 9, SELF, &request));
    OK(MPI_Start(&request));
    CHECK(was_cancelled(&request) && value == -1);
    OK(MPI_Start(&request));
    FAILS(MPI_ERR_REQUEST, MPI_Start(&request));
    deliver(9);
    CHECK(!was_cancelled(&request) && value == 9);
    OK(MPI_Request_free(&request));
}

// A later message proves that a freed receive of a short one is complete, even if it needs
// unpacking. The data of a long or synchronous one may still be on its way from another process.
static void freeing_active_requests(int by_broadcast) {
    int data[3] = {0};
    MPI_Request request;
    MPI_Datatype ends;
    OK(MPI_Type_vector(2, 1, 2, MPI_INT, &ends));
    OK(MPI_Type_commit(&ends));
    if (rank == 0) {
        data[0] = 4, data[1] = 5, data[2] = 6;
        OK(MPI_Isend(data, 1, ends, 1, 0, WORLD, &request));
    } else {
        OK(MPI_Irecv(data, 1, ends, 0, 0, WORLD, &request));
    }
    OK(MPI_Request_free(&request));
    OK(MPI_Type_free(&ends));
    CHECK(request == MPI_REQUEST_NULL);
    if (by_broadcast) OK(MPI_Bcast(&by_broadcast, 1, MPI_INT, 0, WORLD));
    else if (rank == 0) OK(MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD));
    else OK(MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, IGNORE));
    CHECK(data[0] == 4 && data[2] == 6 && data[1] == (rank == 0 ? 5 : 0));
    OK(MPI_Barrier(WORLD));
}

static void stale_handles(void) {
    MPI_Request request, stale, wild = (MPI_Request)&request, other = (MPI_Request)WORLD;
    OK(MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, SELF, &request));
    stale = request;
    for (int i = 0; i < 500; i++) {
        OK(MPI_Wait(&request, IGNORE));
        OK(MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, SELF, &request));
        FAILS(MPI_ERR_REQUEST, MPI_Wait(&stale, IGNORE));
    }
    FAILS(MPI_ERR_REQUEST, MPI_Wait(&wild, IGNORE));
    FAILS(MPI_ERR_REQUEST, MPI_Wait(&other, IGNORE));
    FAILS(MPI_ERR_REQUEST, MPI_Start(&request));
    FAILS(MPI_ERR_REQUEST, MPI_Grequest_complete(request));
    OK(MPI_Wait(&request, IGNORE));
    FAILS(MPI_ERR_REQUEST, MPI_Request_free(&request));
}

typedef struct {
    int queries, frees, cancels, code;
} Work;

static int query(void *state, MPI_Status *status) {
    Work *work = state;
    work->queries++;
    status->MPI_TAG = 77;
    OK(MPI_Status_set_cancelled(status, work->cancels));
    return work->code;
}

static int release(void *state) {
    ((Work *)state)->frees++;
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete) {
    ((Work *)state)->cancels += !complete;
    return MPI_SUCCESS;
}

static void generalized(void) {
    Work work = {0};
    MPI_Request request, copy;
    MPI_Status status;
    int flag;
    OK(MPI_Grequest_start(query, release, cancel, &work, &request));
    OK(MPI_Test(&request, &flag, IGNORE));
    CHECK(!flag && work.queries == 0);
    OK(MPI_Cancel(&request));
    OK(MPI_Grequest_complete(request));
    OK(MPI_Request_get_status(request, &flag, &status));
    CHECK(flag && status.MPI_TAG == 77 && work.queries == 1 && work.frees == 0);
    CHECK(was_cancelled(&request) && work.cancels == 1 && work.queries == 2 && work.frees == 1);

    // Freed first, it is released only when its work is done.
    OK(MPI_Grequest_start(query, release, cancel, &work, &request));
    copy = request;
    OK(MPI_Request_free(&request));
    CHECK(work.frees == 1);
    OK(MPI_Grequest_complete(copy));
    CHECK(work.frees == 2 && work.queries == 2);

    work.code = MPI_ERR_IO;
    OK(MPI_Grequest_start(query, release, cancel, &work, &request));
    OK(MPI_Grequest_complete(request));
    FAILS(MPI_ERR_IO, MPI_Wait(&request, IGNORE));
    CHECK(work.frees == 3 && request == MPI_REQUEST_NULL);
}

int main(void) {
    OK(MPI_Init(NULL, NULL));
    OK(MPI_Comm_rank(WORLD, &rank));
    null_and_inactive();
    families();
    error_in_status();
    misuse_goes_to_the_requests_communicator();
    cancelling();
    freeing_active_requests(0);
    freeing_active_requests(1);
    stale_handles();
    generalized();
    OK(MPI_Finalize());
    if (rank == 0) puts("ok");
    return 0;
}
