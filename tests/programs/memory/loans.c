// ranks: 2
// Buffers that are used while MPI needs them.
#include <setjmp.h>

#include "pairs.h"

#define PEER (1 - rank)
#define WAIT(request) MPI_Wait(&request, MPI_STATUS_IGNORE)

// written_while_sent: pending-buffer send written
PAIR(written_while_sent) {
    int values[4] = {0}, got[2];
    MPI_Request request;
    MPI_Isend(values, 2, MPI_INT, PEER, 0, WORLD, &request); // here
    values[wrong ? 1 : 2] = values[0] + 1; // here
    MPI_Recv(got, 2, MPI_INT, PEER, 0, WORLD, MPI_STATUS_IGNORE);
    WAIT(request);
}

// The bytes between those of a column are the program's.
// halo_read: pending-buffer receive read
PAIR(halo_read) {
    double grid[16][4] = {{0}}, sum = 0;
    MPI_Datatype column;
    MPI_Request request;
    MPI_Type_vector(16, 1, 4, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    MPI_Irecv(&grid[0][3], 1, column, PEER, 0, WORLD, &request); // here
    MPI_Send(&grid[0][0], 1, column, PEER, 0, WORLD);
    for (int i = 0; i < 16; i++) sum += grid[i][2 + wrong]; // here
    WAIT(request);
    sink = sum + grid[0][3];
    MPI_Type_free(&column);
}

// printed_early: pending-buffer receive read
PAIR(printed_early) {
    char name[8] = "", line[40];
    MPI_Request request;
    MPI_Irecv(name, 8, MPI_CHAR, PEER, 0, WORLD, &request); // here
    MPI_Send("rank", 5, MPI_CHAR, PEER, 0, WORLD);
    sprintf(line, "%*d%% %p %.0s%s", 2, rank, (void *)name, name, wrong ? name : ""); // here
    WAIT(request);
    sink = line[0];
}

// persistent_local: use-after-return persistent `brief`
PAIR(persistent_local) {
    int kept = 0, got;
    MPI_Request request;
    {
        int brief = 0; // here
        MPI_Send_init(wrong ? &brief : &kept, 1, MPI_INT, PEER, 0, WORLD, &request);
    }
    MPI_Start(&request); // here
    MPI_Recv(&got, 1, MPI_INT, PEER, 0, WORLD, MPI_STATUS_IGNORE);
    WAIT(request);
    MPI_Request_free(&request);
}

// freed_early: pending-buffer freed
PAIR(freed_early) {
    int *value = calloc(1, sizeof *value), got;
    MPI_Request request;
    MPI_Isend(value, 1, MPI_INT, PEER, 0, WORLD, &request); // here
    if (wrong) free(value); // here
    MPI_Recv(&got, 1, MPI_INT, PEER, 0, WORLD, MPI_STATUS_IGNORE);
    WAIT(request);
    if (!wrong) free(value);
}

// out_of_scope: pending-buffer scope `header`
static void post(int *lasting, MPI_Request *request) {
    int header = rank; // here
    MPI_Isend(lasting ? lasting : &header, 1, MPI_INT, PEER, 0, WORLD, request); // here
}
PAIR(out_of_scope) {
    int mine = rank, got;
    MPI_Request request;
    post(wrong ? NULL : &mine, &request);
    MPI_Recv(&got, 1, MPI_INT, PEER, 0, WORLD, MPI_STATUS_IGNORE);
    WAIT(request);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    for (int i = 0; i < *count; i++) ((int *)inout)[i] += ((int *)in)[i];
}

// early_result: pending-buffer MPI_Iallreduce
PAIR(early_result) {
    int total = 0;
    MPI_Request request;
    MPI_Op op;
    MPI_Op_create(add, 1, &op);
    MPI_Iallreduce(&rank, &total, 1, MPI_INT, op, WORLD, &request); // here
    sink = wrong ? total : rank; // here
    WAIT(request);
    CHECK(total == 1);
    MPI_Op_free(&op);
}

// persistent: pending-buffer MPI_Bcast_init written
PAIR(persistent) {
    int value;
    MPI_Request request;
    MPI_Bcast_init(&value, 1, MPI_INT, 0, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 3; round++) {
        value = round;
        MPI_Start(&request); // here
        if (wrong && rank == 0) value = -1; // here
        WAIT(request);
    }
    MPI_Request_free(&request);
}

// early_get: pending-buffer MPI_Get MPI_Win_fence
PAIR(early_get) {
    int cell = rank, got = 0;
    MPI_Win window;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Get(&got, 1, MPI_INT, PEER, 0, 1, MPI_INT, window); // here
    if (wrong) sink = got; // here
    MPI_Win_fence(0, window);
    CHECK(got == PEER);
    MPI_Win_free(&window);
}

// reused_origin: pending-buffer MPI_Put written
PAIR(reused_origin) {
    int cells[3], value;
    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_lock_all(0, window);
    for (int i = 0; i < 3; i++) {
        value = i; // here
        MPI_Put(&value, 1, MPI_INT, PEER, i, 1, MPI_INT, window); // here
        if (!wrong) MPI_Win_flush_local(PEER, window);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

// freed_under_window: window-memory MPI_Win_free
PAIR(freed_under_window) {
    int *cells = calloc(4, sizeof *cells);
    MPI_Win window;
    MPI_Win_create(cells, 4 * sizeof *cells, 1, MPI_INFO_NULL, WORLD, &window); // here
    if (wrong) free(cells); // here
    MPI_Win_free(&window);
    if (!wrong) free(cells);
}

// given_to_another_call: overlapping-buffers MPI_Ibcast
PAIR(given_to_another_call) {
    int value = 1, sum;
    MPI_Request request;
    MPI_Ibcast(&value, 1, MPI_INT, 0, WORLD, &request); // here
    if (!wrong) WAIT(request);
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, WORLD); // here
    WAIT(request);
}

static jmp_buf recovery;

static void jump_back(MPI_Comm *comm, int *code, ...) { longjmp(recovery, 1); }

// after_an_error: pending-buffer receive read
PAIR(after_an_error) {
    int value = 0;
    MPI_Errhandler handler;
    MPI_Request request;
    MPI_Comm_create_errhandler(jump_back, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Errhandler_free(&handler);
    if (!setjmp(recovery)) MPI_Comm_call_errhandler(MPI_COMM_SELF, MPI_ERR_OTHER);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    MPI_Irecv(&value, 1, MPI_INT, PEER, 0, WORLD, &request); // here
    if (wrong) sink = value; // here
    MPI_Send(&rank, 1, MPI_INT, PEER, 0, WORLD);
    WAIT(request);
}
