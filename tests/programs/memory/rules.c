// ranks: 2
// Epochs that are mixed, assertions that are false, receives that cannot work, and unset input.
#include "pairs.h"

#define PEER (1 - rank)

static int cell;
static MPI_Win window;

static void open_window(void) { MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, WORLD, &window); }
#define PUT() MPI_Put(&rank, 1, MPI_INT, PEER, 0, 1, MPI_INT, window)

// lock_in_fence: mixed-epochs lock fence
PAIR(lock_in_fence) {
    open_window();
    MPI_Win_fence(0, window); // here
    if (!wrong) PUT(), MPI_Win_fence(0, window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, PEER, 0, window); // here
    PUT();
    MPI_Win_unlock(PEER, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

// no_put: false-assertion MPI_MODE_NOPUT
PAIR(no_put) {
    open_window();
    MPI_Win_fence(rank == wrong ? MPI_MODE_NOPUT : 0, window); // here
    if (rank == 0) PUT(); // here
    MPI_Win_fence(MPI_MODE_NOPUT | MPI_MODE_NOSUCCEED, window);
    MPI_Win_free(&window);
}

// no_precede: false-assertion MPI_MODE_NOPRECEDE
PAIR(no_precede) {
    open_window();
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    PUT(); // here
    MPI_Win_fence(wrong ? MPI_MODE_NOPRECEDE : 0, window); // here
    MPI_Win_free(&window);
}

// no_store: false-assertion MPI_MODE_NOSTORE
PAIR(no_store) {
    open_window();
    cell = 1; // here
    if (!wrong) MPI_Win_fence(0, window);
    MPI_Win_fence(MPI_MODE_NOSTORE, window); // here
    MPI_Win_free(&window);
}

// no_check: false-assertion MPI_MODE_NOCHECK
PAIR(no_check) {
    MPI_Group world, other;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_excl(world, 1, &rank, &other);
    open_window();
    MPI_Win_post(other, MPI_MODE_NOCHECK, window);
    if (!wrong) MPI_Barrier(WORLD);
    MPI_Win_start(other, MPI_MODE_NOCHECK, window); // here
    PUT();
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Win_free(&window);
    MPI_Group_free(&world), MPI_Group_free(&other);
}

// overlapping_type: overlapping-datatype
PAIR(overlapping_type) {
    int values[6] = {0}, flat[6] = {0};
    MPI_Datatype type;
    MPI_Type_vector(3, 2, 1, MPI_INT, &type);
    MPI_Type_commit(&type);
    if (rank == wrong) MPI_Send(wrong ? flat : values, wrong ? 6 : 1, wrong ? MPI_INT : type, PEER, 0, WORLD);
    else MPI_Recv(values, wrong ? 1 : 6, wrong ? type : MPI_INT, PEER, 0, WORLD, MPI_STATUS_IGNORE); // here
    MPI_Type_free(&type);
}

// freed_receive: freed-receive
PAIR(freed_receive) {
    static int value;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, PEER, 0, WORLD, &request); // here
    if (!wrong) MPI_Cancel(&request);
    MPI_Request_free(&request); // here
    if (wrong) MPI_Send(&rank, 1, MPI_INT, PEER, 0, WORLD);
}

// unset_block: unset-input element 0
PAIR(unset_block) {
    int *counts = wrong ? malloc(4 * sizeof *counts) : calloc(4, sizeof *counts), totals[4]; // here
    counts[2] = 1;
    MPI_Allreduce(counts, totals, 4, MPI_INT, MPI_SUM, WORLD); // here
    free(counts);
}

// unset_sum: unset-input `sum`
PAIR(unset_sum) {
    double sum, total; // here
    if (!wrong) sum = 0;
    for (int i = 0; i < 10 * size; i++) sum += 1.0 / (i + 1);
    MPI_Reduce(&sum, &total, 1, MPI_DOUBLE, MPI_SUM, 0, WORLD); // here
}

// unset_count: unset-input `hits`
PAIR(unset_count) {
    int hits, total; // here
    if (!wrong) hits = 0;
    MPI_Allreduce(&(int){rank ? 0 : INT32_MAX}, &total, 1, MPI_INT, MPI_SUM, WORLD);
    for (int i = 0; i < 1000 * size; i++) hits += i % 3 == rank;
    MPI_Reduce(&hits, &total, 1, MPI_INT, MPI_SUM, 0, WORLD); // here
}

// unset_on_one_rank: unset-input `found`
PAIR(unset_on_one_rank) {
    int found; // here
    if (!wrong || rank == 0) found = 1;
    MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_MAX, WORLD); // here
}

// unset_last: unset-input element 3
PAIR(unset_last) {
    float parts[4], prefix[4]; // here
    for (int i = 0; i < 4 - wrong; i++) parts[i] = i;
    MPI_Scan(parts, prefix, 4, MPI_FLOAT, MPI_SUM, WORLD); // here
}

// unset_far: unset-input element 99999
PAIR(unset_far) {
    enum { COUNT = 100000 };
    double *values = malloc(COUNT * sizeof *values); // here
    for (int i = 0; i < COUNT - wrong; i++) values[i] = i;
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_DOUBLE, MPI_MAX, WORLD); // here
    free(values);
}

// unset_growth: unset-input element 2
PAIR(unset_growth) {
    long *values = calloc(2, sizeof *values), mine[2];
    values = realloc(values, 4 * sizeof *values); // here
    if (!wrong) values[2] = values[3] = 0;
    MPI_Reduce_scatter_block(values, mine, 2, MPI_LONG, MPI_SUM, WORLD); // here
    free(values);
}
