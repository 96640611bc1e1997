// ranks: 3
// Under MPI_THREAD_MULTIPLE, a call that blocks one thread lets the others run.
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

#include "../check.h"

enum { THREADS = 4, ROUNDS = 20, LONG = 20000 };

static int rank, size, keyval, deletions;
static MPI_Comm comms[THREADS];
static MPI_Request generalized, partitioned;
static int parts[THREADS];

// Both callbacks block until all ranks have come to them.
static int copy(MPI_Comm comm, int key, void *state, void *in, void *out, int *flag)
{
    MPI_Barrier(comms[(intptr_t)in]);
    *(void **)out = in;
    *flag = 1;
    return MPI_SUCCESS;
}

static int delete(MPI_Comm comm, int key, void *value, void *state)
{
    MPI_Barrier(comms[(intptr_t)value]);
    __atomic_fetch_add(&deletions, 1, __ATOMIC_RELAXED);
    return MPI_SUCCESS;
}

static void *work(void *argument)
{
    int id = (intptr_t)argument, is_main, *data = calloc(LONG, sizeof *data);
    MPI_Is_thread_main(&is_main);
    CHECK(!is_main);
    for (int round = 0; round < ROUNDS; round++) {
        // Threads 0 and 1 send to the threads 2 and 3 of the next rank.
        if (id < 2) {
            data[LONG - 1] = rank + round;
            MPI_Ssend(data, LONG, MPI_INT, (rank + 1) % size, id, MPI_COMM_WORLD);
        } else {
            MPI_Message message;
            MPI_Status status;
            MPI_Mprobe(MPI_ANY_SOURCE, id - 2, MPI_COMM_WORLD, &message, &status);
            MPI_Mrecv(data, LONG, MPI_INT, &message, MPI_STATUS_IGNORE);
            CHECK(data[LONG - 1] == status.MPI_SOURCE + round);
        }
        int sum, done = 0;
        MPI_Request request;
        MPI_Iallreduce(&id, &sum, 1, MPI_INT, MPI_SUM, comms[id], &request);
        while (round % 2 && !done) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(sum == id * size);
    }

    MPI_Comm own, twin;
    void *value;
    int found;
    MPI_Comm_dup(comms[id], &own);
    MPI_Comm_set_attr(own, keyval, argument);
    MPI_Comm_dup(own, &twin);
    MPI_Comm_get_attr(twin, keyval, &value, &found);
    CHECK(found && value == argument);
    MPI_Comm_free(&own);
    MPI_Comm_free(&twin);

    usleep(200);
    parts[id] = id + 1;
    MPI_Pready(id, partitioned);
    if (id == 0) usleep(200), MPI_Grequest_complete(generalized);
    free(data);
    return NULL;
}

static int query(void *state, MPI_Status *status) { return MPI_SUCCESS; }
static int release(void *state) { return MPI_SUCCESS; }
static int cancel(void *state, int complete) { return MPI_SUCCESS; }

int main(int argc, char **argv)
{
    int provided, received[THREADS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_create_keyval(copy, delete, &keyval, NULL);
    MPI_Grequest_start(query, release, cancel, NULL, &generalized);
    MPI_Request receive, waited[2];
    MPI_Psend_init(parts, THREADS, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &partitioned);
    MPI_Precv_init(received, THREADS, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &receive);
    MPI_Start(&partitioned);
    pthread_t threads[THREADS];
    for (int id = 0; id < THREADS; id++) MPI_Comm_dup(MPI_COMM_WORLD, &comms[id]);
    for (intptr_t id = 0; id < THREADS; id++) pthread_create(&threads[id], NULL, work, (void *)id);
    MPI_Start(&receive);
    waited[0] = partitioned, waited[1] = generalized;
    MPI_Waitall(2, waited, MPI_STATUSES_IGNORE);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    for (int id = 0; id < THREADS; id++) {
        pthread_join(threads[id], NULL);
        CHECK(received[id] == id + 1);
        MPI_Comm_free(&comms[id]);
    }
    CHECK(deletions == 2 * THREADS);
    MPI_Request_free(&partitioned);
    MPI_Request_free(&receive);
    MPI_Comm_free_keyval(&keyval);
    MPI_Finalize();
    if (rank == 0) puts("ok");
}
