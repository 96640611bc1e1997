// ranks: 3
// Every way to send, receive and probe delivers its data and its status, with either width of count.
#include <string.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, size, left, right;

static void check_status(const MPI_Status *status, int source, int tag, int ints) {
    int value, cancelled;
    MPI_Count large;
    OK(MPI_Status_get_source(status, &value));
    CHECK(value == source && status->MPI_SOURCE == source);
    OK(MPI_Status_get_tag(status, &value));
    CHECK(value == tag && status->MPI_TAG == tag);
    OK(MPI_Get_count(status, MPI_INT, &value));
    OK(MPI_Get_count_c(status, MPI_INT, &large));
    CHECK(value == ints && large == ints);
    OK(MPI_Test_cancelled(status, &cancelled));
    CHECK(!cancelled);
}

static void begin(MPI_Request *request) {
    OK(MPI_Start(request));
    OK(MPI_Wait(request, IGNORE));
    OK(MPI_Request_free(request));
}

enum { SENDS = 24 };

static void send_in_way(int way, const int *data) {
    MPI_Request request = MPI_REQUEST_NULL;
#define MESSAGE data, 2, MPI_INT, right, way, WORLD
#define MODE(first, Blocking, Immediate) \
    case first: OK(MPI_##Blocking(MESSAGE)); break; \
    case first + 1: OK(MPI_##Blocking##_c(MESSAGE)); break; \
    case first + 2: OK(MPI_##Immediate(MESSAGE, &request)); break; \
    case first + 3: OK(MPI_##Immediate##_c(MESSAGE, &request)); break; \
    case first + 4: OK(MPI_##Blocking##_init(MESSAGE, &request)); begin(&request); break; \
    case first + 5: OK(MPI_##Blocking##_init_c(MESSAGE, &request)); begin(&request); break;
    switch (way) {
        MODE(0, Send, Isend)
        MODE(6, Ssend, Issend)
        MODE(12, Bsend, Ibsend)
        MODE(18, Rsend, Irsend)
    }
    OK(MPI_Wait(&request, IGNORE));
    CHECK(request == MPI_REQUEST_NULL);
}

static void every_send(void) {
    static char room[4096];
    int got[SENDS][3], bytes;
    void *address;
    MPI_Request requests[SENDS];
    MPI_Status statuses[SENDS];
    OK(MPI_Buffer_attach(room, sizeof room));
    for (int way = 0; way < SENDS; way++) {
        if (way % 2) OK(MPI_Irecv(got[way], 3, MPI_INT, left, way, WORLD, &requests[way]));
        else OK(MPI_Irecv_c(got[way], 3, MPI_INT, MPI_ANY_SOURCE, way, WORLD, &requests[way]));
    }
    OK(MPI_Barrier(WORLD));
    for (int way = 0; way < SENDS; way++) send_in_way(way, (int[]){rank, way});
    OK(MPI_Waitall(SENDS, requests, statuses));
    for (int way = 0; way < SENDS; way++) {
        CHECK(got[way][0] == left && got[way][1] == way);
        check_status(&statuses[way], left, way, 2);
    }
    OK(MPI_Buffer_detach(&address, &bytes));
    CHECK(address == room && bytes == sizeof room);
}

enum { RECEIVES = 8 };

static void receive_in_way(int way, int *data, MPI_Datatype type, MPI_Status *status) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Message message;
    int found = 0;
    if (way == 4 || way == 5) OK(MPI_Mprobe(left, MPI_ANY_TAG, WORLD, &message, status));
    while (way >= 6 && !found) OK(MPI_Improbe(left, way, WORLD, &found, &message, status));
    if (way >= 4) check_status(status, left, way, 3);
    switch (way) {
    case 0: OK(MPI_Recv(data, 1, type, left, way, WORLD, status)); break;
    case 1: OK(MPI_Recv_c(data, 1, type, left, MPI_ANY_TAG, WORLD, status)); break;
    case 2: OK(MPI_Recv_init(data, 1, type, left, way, WORLD, &request)); break;
    case 3: OK(MPI_Recv_init_c(data, 1, type, left, way, WORLD, &request)); break;
    case 4: OK(MPI_Mrecv(data, 1, type, &message, status)); break;
    case 5: OK(MPI_Mrecv_c(data, 1, type, &message, status)); break;
    case 6: OK(MPI_Imrecv(data, 1, type, &message, &request)); break;
    case 7: OK(MPI_Imrecv_c(data, 1, type, &message, &request)); break;
    }
    if (way >= 4) CHECK(message == MPI_MESSAGE_NULL);
    if (way == 2 || way == 3) OK(MPI_Start(&request));
    if (request != MPI_REQUEST_NULL) OK(MPI_Wait(&request, status));
    if (request != MPI_REQUEST_NULL) OK(MPI_Request_free(&request));
}

// The message is one item shorter than the receive, whose buffer has gaps.
static void every_receive(void) {
    MPI_Datatype alternate;
    OK(MPI_Type_vector(4, 1, 2, MPI_INT, &alternate));
    OK(MPI_Type_commit(&alternate));
    for (int way = 0; way < RECEIVES; way++) {
        int out[3] = {rank, way, 7}, in[7] = {-1, -1, -1, -1, -1, -1, -1}, count;
        MPI_Request request;
        MPI_Status status = {.MPI_ERROR = 12345};
        OK(MPI_Isend(out, 3, MPI_INT, right, way, WORLD, &request));
        receive_in_way(way, in, alternate, &status);
        CHECK(memcmp(in, (int[]){left, -1, way, -1, 7, -1, -1}, sizeof in) == 0);
        check_status(&status, left, way, 3);
        CHECK(status.MPI_ERROR == 12345);
        OK(MPI_Get_count(&status, alternate, &count));
        CHECK(count == MPI_UNDEFINED);
        OK(MPI_Wait(&request, IGNORE));
    }
    OK(MPI_Type_free(&alternate));
}

// Pending receives whose buffers interleave do not overlap.
static void interleaved_receives(void) {
    int in[4], out[2] = {rank, 9};
    MPI_Datatype alternate;
    MPI_Request requests[2];
    OK(MPI_Type_vector(2, 1, 2, MPI_INT, &alternate));
    OK(MPI_Type_commit(&alternate));
    for (int i = 0; i < 2; i++) OK(MPI_Irecv(in + i, 1, alternate, left, 0, WORLD, &requests[i]));
    for (int i = 0; i < 2; i++) OK(MPI_Send(out, 2, MPI_INT, right, 0, WORLD));
    OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    CHECK(in[0] == left && in[1] == left && in[2] == 9 && in[3] == 9);
    OK(MPI_Type_free(&alternate));
}

static void every_exchange(int length) {
    int *out = malloc(length * sizeof *out), *in = malloc(length * sizeof *in);
    for (int way = 0; way < 8; way++) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Status status;
        for (int i = 0; i < length; i++) out[i] = in[i] = rank + way + i;
#define APART out, length, MPI_INT, right, way, in, length, MPI_INT, left, way, WORLD
#define IN_PLACE in, length, MPI_INT, right, way, left, way, WORLD
        switch (way) {
        case 0: OK(MPI_Sendrecv(APART, &status)); break;
        case 1: OK(MPI_Sendrecv_c(APART, &status)); break;
        case 2: OK(MPI_Sendrecv_replace(IN_PLACE, &status)); break;
        case 3: OK(MPI_Sendrecv_replace_c(IN_PLACE, &status)); break;
        case 4: OK(MPI_Isendrecv(APART, &request)); break;
        case 5: OK(MPI_Isendrecv_c(APART, &request)); break;
        case 6: OK(MPI_Isendrecv_replace(IN_PLACE, &request)); break;
        case 7: OK(MPI_Isendrecv_replace_c(IN_PLACE, &request)); break;
        }
        if (way >= 4) OK(MPI_Wait(&request, &status));
        check_status(&status, left, way, length);
        for (int i = 0; i < length; i++) CHECK(in[i] == left + way + i);
    }
    free(out);
    free(in);
}

// A message that one probe has set aside is invisible to the next.
static void probes(void) {
    int out[3] = {10, 20, 30}, in[2], found;
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Status status;
    OK(MPI_Iprobe(MPI_ANY_SOURCE, 5, WORLD, &found, &status));
    CHECK(!found);
    OK(MPI_Barrier(WORLD));
    OK(MPI_Isend(out, 1, MPI_INT, right, 5, WORLD, &requests[0]));
    OK(MPI_Isend(out + 1, 2, MPI_INT, right, 5, WORLD, &requests[1]));
    OK(MPI_Probe(MPI_ANY_SOURCE, 5, WORLD, &status));
    check_status(&status, left, 5, 1);
    OK(MPI_Mprobe(left, 5, WORLD, &message, IGNORE));
    while (!found) OK(MPI_Iprobe(left, 5, WORLD, &found, &status));
    check_status(&status, left, 5, 2);
    OK(MPI_Recv(in, 2, MPI_INT, left, 5, WORLD, IGNORE));
    CHECK(in[0] == 20 && in[1] == 30);
    OK(MPI_Mrecv(in, 2, MPI_INT, &message, IGNORE));
    CHECK(in[0] == 10 && in[1] == 30);
    OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
}

static void no_process(void) {
    int value = 4, found;
    MPI_Status status;
    MPI_Message message;
    OK(MPI_Ssend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD));
    OK(MPI_Bsend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD));
    OK(MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 3, WORLD, &status));
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    OK(MPI_Recv(NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 3, WORLD, IGNORE));
    OK(MPI_Improbe(MPI_PROC_NULL, 3, WORLD, &found, &message, &status));
    CHECK(found && message == MPI_MESSAGE_NO_PROC);
    OK(MPI_Mrecv(&value, 1, MPI_INT, &message, &status));
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    CHECK(value == 4 && message == MPI_MESSAGE_NULL);
}

static void status_fields(void) {
    MPI_Status status = {0}, copy;
    MPI_Fint fortran[MPI_F_STATUS_SIZE];
    int error;
    OK(MPI_Status_set_source(&status, 7));
    OK(MPI_Status_set_tag(&status, 8));
    OK(MPI_Status_set_error(&status, MPI_ERR_TAG));
    OK(MPI_Status_set_elements(&status, MPI_INT, 9));
    OK(MPI_Status_c2f(&status, fortran));
    CHECK(fortran[MPI_F_SOURCE] == 7 && fortran[MPI_F_TAG] == 8);
    OK(MPI_Status_f2c(fortran, &copy));
    check_status(&copy, 7, 8, 9);
    MPI_F08_status modern, again;
    OK(MPI_Status_c2f08(&status, &modern));
    OK(MPI_Status_f082f(&modern, fortran));
    OK(MPI_Status_f2f08(fortran, &again));
    OK(MPI_Status_f082c(&again, &copy));
    check_status(&copy, 7, 8, 9);
    OK(MPI_Status_get_error(&copy, &error));
    CHECK(error == MPI_ERR_TAG && fortran[MPI_F_ERROR] == error);
}

// A communicator's own buffer takes precedence over the rank's. A long message keeps its room
// until it is received.
static void buffers(void) {
    enum { LENGTH = 20000 };
    static int room[LENGTH + MPI_BSEND_OVERHEAD], data[LENGTH];
    char small[8];
    void *address;
    int bytes;
    MPI_Count large;
    MPI_Request flush;
    FAILS(MPI_ERR_BUFFER, MPI_Bsend(data, 1, MPI_INT, right, 0, WORLD));
    OK(MPI_Buffer_attach_c(small, sizeof small));
    FAILS(MPI_ERR_BUFFER, MPI_Buffer_attach(small, sizeof small));
    FAILS(MPI_ERR_BUFFER, MPI_Bsend(data, LENGTH, MPI_INT, right, 0, WORLD));
    for (int automatic = 0; automatic < 2; automatic++) {
        if (automatic) OK(MPI_Comm_attach_buffer(WORLD, MPI_BUFFER_AUTOMATIC, 0));
        else OK(MPI_Comm_attach_buffer_c(WORLD, room, sizeof room));
        data[LENGTH - 1] = rank;
        OK(MPI_Bsend(data, LENGTH, MPI_INT, right, 0, WORLD));
        data[LENGTH - 1] = -1;
        OK(MPI_Comm_iflush_buffer(WORLD, &flush));
        OK(MPI_Recv(data, LENGTH, MPI_INT, left, 0, WORLD, IGNORE));
        CHECK(data[LENGTH - 1] == left);
        OK(MPI_Wait(&flush, IGNORE));
        OK(MPI_Comm_flush_buffer(WORLD));
        if (automatic) OK(MPI_Comm_detach_buffer(WORLD, &address, &bytes));
        else OK(MPI_Comm_detach_buffer_c(WORLD, &address, &large));
        CHECK(automatic ? address == MPI_BUFFER_AUTOMATIC : address == room && large == sizeof room);
    }
    OK(MPI_Comm_attach_buffer(MPI_COMM_SELF, room, sizeof room));
    OK(MPI_Bsend(data, LENGTH, MPI_INT, 0, 0, MPI_COMM_SELF));
    FAILS(MPI_ERR_BUFFER, MPI_Bsend(data, LENGTH, MPI_INT, 0, 0, MPI_COMM_SELF));
    for (int again = 1; again >= 0; again--) {
        OK(MPI_Recv(data, LENGTH, MPI_INT, 0, 0, MPI_COMM_SELF, IGNORE));
        if (again) OK(MPI_Bsend(data, LENGTH, MPI_INT, 0, 0, MPI_COMM_SELF));
    }
    OK(MPI_Comm_detach_buffer(MPI_COMM_SELF, &address, &bytes));
    OK(MPI_Buffer_flush());
    OK(MPI_Buffer_iflush(&flush));
    OK(MPI_Wait(&flush, IGNORE));
    OK(MPI_Buffer_detach_c(&address, &large));
    CHECK(address == small && large == sizeof small);
}

// The two sides divide the buffer differently, and match in the order of their init calls.
static void partitions(void) {
    int out[2][12], in[2][12], arrived = 0, ordinary;
    MPI_Request requests[4];
    OK(MPI_Psend_init(out[0], 4, 3, MPI_INT, right, 1, WORLD, MPI_INFO_NULL, &requests[0]));
    OK(MPI_Psend_init_c(out[1], 1, 12, MPI_INT, right, 1, WORLD, MPI_INFO_NULL, &requests[1]));
    OK(MPI_Precv_init(in[0], 2, 6, MPI_INT, left, 1, WORLD, MPI_INFO_NULL, &requests[2]));
    OK(MPI_Precv_init_c(in[1], 3, 4, MPI_INT, left, 1, WORLD, MPI_INFO_NULL, &requests[3]));
    FAILS(MPI_ERR_REQUEST, MPI_Pready(0, requests[0]));
    for (int round = 0; round < 2; round++) {
        OK(MPI_Startall(4, requests));
        OK(MPI_Sendrecv(&rank, 1, MPI_INT, right, 1, &ordinary, 1, MPI_INT, left, 1, WORLD, IGNORE));
        CHECK(ordinary == left);
        for (int i = 0; i < 12; i++) out[1][i] = -(out[0][i] = 100 * rank + 12 * round + i);
        OK(MPI_Pready(0, requests[1]));
        OK(MPI_Pready_list(2, (int[]){3, 0}, requests[0]));
        FAILS(MPI_ERR_ARG, MPI_Pready(3, requests[0]));
        FAILS(MPI_ERR_ARG, MPI_Pready(4, requests[0]));
        OK(MPI_Pready_range(1, 2, requests[0]));
        do OK(MPI_Parrived(requests[2], 1, &arrived));
        while (!arrived);
        CHECK(in[0][11] == 100 * left + 12 * round + 11);
        OK(MPI_Waitall(4, requests, MPI_STATUSES_IGNORE));
        for (int i = 0; i < 12; i++) CHECK(in[0][i] == 100 * left + 12 * round + i && in[1][i] == -in[0][i]);
    }
    for (int i = 0; i < 4; i++) OK(MPI_Request_free(&requests[i]));
}

static void bad_arguments(void) {
    int value = 0;
    FAILS(MPI_ERR_RANK, MPI_Send(&value, 1, MPI_INT, size, 0, WORLD));
    FAILS(MPI_ERR_RANK, MPI_Send(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD));
    FAILS(MPI_ERR_RANK, MPI_Probe(-9, 0, WORLD, IGNORE));
    FAILS(MPI_ERR_TAG, MPI_Send(&value, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD));
    FAILS(MPI_ERR_TAG, MPI_Recv(&value, 1, MPI_INT, 0, -9, WORLD, IGNORE));
    FAILS(MPI_ERR_COUNT, MPI_Send(&value, -1, MPI_INT, 0, 0, WORLD));
    FAILS(MPI_ERR_TYPE, MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
    FAILS(MPI_ERR_COMM, MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
    FAILS(MPI_ERR_BUFFER, MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Recv((void *)0xfffffff0, 8, MPI_INT, 0, 0, WORLD, IGNORE));
    FAILS(MPI_ERR_ARG, MPI_Isend(&value, 1, MPI_INT, 0, 0, WORLD, NULL));
}

int main(void) {
    OK(MPI_Init(NULL, NULL));
    OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
    OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    OK(MPI_Comm_rank(WORLD, &rank));
    OK(MPI_Comm_size(WORLD, &size));
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    every_send();
    every_receive();
    interleaved_receives();
    every_exchange(1);
    every_exchange(30000);
    probes();
    no_process();
    status_fields();
    buffers();
    partitions();
    bad_arguments();
    OK(MPI_Finalize());
    if (rank == 0) puts("ok");
    return 0;
}
