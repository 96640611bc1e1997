// ranks: 4
// Ranks lock files against each other, in the working directory and in /tmp.
#define _GNU_SOURCE
#include "../check.h"
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <sched.h>
#include <sys/file.h>
#include <unistd.h>

enum { ROUNDS = 20 };
enum Way { RECORD, DESCRIPTION, WHOLE_FILE, TRYING, WAYS };

static int rank, size;

static int lock(int file, int command, int type, long start) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = 1};
    return fcntl(file, command, &range);
}

static void take(int file, enum Way way, int type) {
    if (way == WHOLE_FILE) CHECK(flock(file, type == F_UNLCK ? LOCK_UN : LOCK_EX) == 0);
    else if (way == TRYING) while (lock(file, F_SETLK, type, 0) != 0) CHECK(errno == EAGAIN);
    else CHECK(lock(file, way == RECORD ? F_SETLKW : F_OFD_SETLKW, type, 0) == 0);
}

// Others run between the read and the write, so without the lock additions would be lost.
static void count_in_turn(int file) {
    int count = 0;
    for (enum Way way = 0; way < WAYS; way++) {
        for (int round = 0; round < ROUNDS; round++) {
            take(file, way, F_WRLCK);
            CHECK(pread(file, &count, sizeof count, 0) >= 0);
            sched_yield();
            count++;
            CHECK(pwrite(file, &count, sizeof count, 0) == sizeof count);
            take(file, way, F_UNLCK);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    CHECK(pread(file, &count, sizeof count, 0) == sizeof count && count == WAYS * ROUNDS * size);
}

// Each rank holds one byte and waits for the next rank's. One of them must be refused.
static void wait_in_a_ring(int file) {
    int next = (rank + 1) % size, pids[size], pid = getpid();
    CHECK(lock(file, F_SETLK, F_WRLCK, rank) == 0);
    MPI_Allgather(&pid, 1, MPI_INT, pids, 1, MPI_INT, MPI_COMM_WORLD);
    struct flock holder = {.l_type = F_RDLCK, .l_start = next, .l_len = 1};
    CHECK(fcntl(file, F_GETLK, &holder) == 0 && holder.l_type == F_WRLCK && holder.l_pid == pids[next]);
    MPI_Barrier(MPI_COMM_WORLD);
    int refused = lock(file, F_SETLKW, F_WRLCK, next) != 0;
    CHECK(!refused || errno == EDEADLK);
    CHECK(close(dup(file)) == 0);
    MPI_Allreduce(MPI_IN_PLACE, &refused, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(refused == 1);
}

// A rank that waits for a lock still takes synchronous sends, for every receive of a burst.
static void receive_while_locked_out(int file) {
    enum { BURST = 8 };
    MPI_Request requests[BURST];
    if (rank == 0) CHECK(flock(file, LOCK_EX) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int tag = 0; tag < BURST; tag++) {
        if (rank == 0) MPI_Ssend(NULL, 0, MPI_INT, 1, BURST - 1 - tag, MPI_COMM_WORLD);
        if (rank == 1) MPI_Irecv(NULL, 0, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[tag]);
    }
    if (rank == 1) CHECK(flock(file, LOCK_EX) == 0);
    if (rank == 1) MPI_Waitall(BURST, requests, MPI_STATUSES_IGNORE);
    CHECK(flock(file, LOCK_UN) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int file;
    for (int in_tmp = 0; in_tmp < 2; in_tmp++) {
        CHECK((file = open(in_tmp ? "/tmp/count" : "count", O_RDWR | O_CREAT, 0644)) >= 0);
        count_in_turn(file);
        wait_in_a_ring(file);
    }
    receive_while_locked_out(file);

    // A rank's locks end with it.
    if (rank == 1) CHECK(flock(file, LOCK_EX) == 0 && lock(file, F_SETLK, F_WRLCK, 0) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (rank == 0 && flock(file, LOCK_EX) == 0 && lock(file, F_SETLKW, F_WRLCK, 0) == 0) puts("ok");
    return 0;
}
