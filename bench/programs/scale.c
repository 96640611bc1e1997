// What must not grow faster than the job. Rank 0 prints microseconds per iteration.
//   usage: scale allreduce|dup|split ITERATIONS
//          scale backlog QUEUED        (3 ranks)
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUND_TRIPS = 100000 };

static int rank, ranks;

static void require(int holds) {
    if (!holds) MPI_Abort(MPI_COMM_WORLD, 1);
}

static void step(const char *kernel) {
    int one = 1, size = 0, expected = ranks;
    MPI_Comm comm = MPI_COMM_NULL;
    if (strcmp(kernel, "allreduce") == 0) {
        MPI_Allreduce(&one, &size, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    } else if (strcmp(kernel, "dup") == 0) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    } else {
        MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &comm);
        expected = (ranks + 1 - rank % 2) / 2;
    }
    if (comm != MPI_COMM_NULL) MPI_Comm_size(comm, &size), MPI_Comm_free(&comm);
    require(size == expected);
}

// One-way time between ranks 0 and 1, while QUEUED messages of other senders and tags wait at rank 0.
static double backlog(int queued) {
    int value = 0;
    for (int m = 0; m < queued; m++)
        if (rank == 1 + m % 2) MPI_Send(&m, 1, MPI_INT, 0, 1 + m, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    double began = 0;
    for (int i = -1; i < ROUND_TRIPS && rank < 2; i++) {
        // The first round trip, in which the queue is indexed, is not timed.
        if (i == 0) began = MPI_Wtime();
        if (rank == 0) MPI_Send(&i, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1) MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        require(value == i);
    }
    double seconds = (MPI_Wtime() - began) / (2 * ROUND_TRIPS);
    for (int m = queued - 1; m >= 0 && rank == 0; m--) {
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1 + m, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        require(value == m);
    }
    return seconds;
}

static double repeat(const char *kernel, int iterations) {
    step(kernel);
    MPI_Barrier(MPI_COMM_WORLD);
    double began = MPI_Wtime();
    for (int i = 0; i < iterations; i++) step(kernel);
    MPI_Barrier(MPI_COMM_WORLD);
    return (MPI_Wtime() - began) / iterations;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require(argc == 3);
    int count = atoi(argv[2]);
    double seconds = strcmp(argv[1], "backlog") == 0 ? backlog(count) : repeat(argv[1], count);
    if (rank == 0) printf("%.4f\n", 1e6 * seconds);
    MPI_Finalize();
    return 0;
}
