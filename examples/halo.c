// Heat spreads along a rod that is cut into one piece a rank. Before each step
// neighbours swap their edge cells, the "halo". The argument counts the steps.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 8 };

static void swap_halos(double *rod, int left, int right, MPI_Comm line) {
    MPI_Request requests[4];
    MPI_Irecv(&rod[0], 1, MPI_DOUBLE, left, 0, line, &requests[0]);
    MPI_Irecv(&rod[CELLS + 1], 1, MPI_DOUBLE, right, 0, line, &requests[1]);
    MPI_Isend(&rod[1], 1, MPI_DOUBLE, left, 0, line, &requests[2]);
    MPI_Isend(&rod[CELLS], 1, MPI_DOUBLE, right, 0, line, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int steps = argc > 1 ? atoi(argv[1]) : 10;
    int rank, size, left, right, periodic = 1;
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    // The rod's ends are joined, so no heat is lost.
    MPI_Comm line;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &line);
    MPI_Comm_rank(line, &rank);
    MPI_Cart_shift(line, 0, 1, &left, &right);

    // Cells 0 and CELLS + 1 are copies of the neighbours' edges.
    double rod[CELLS + 2] = {0}, next[CELLS + 2] = {0};
    if (rank == size / 2) rod[1] = 100;
    for (int step = 0; step < steps; step++) {
        swap_halos(rod, left, right, line);
        for (int i = 1; i <= CELLS; i++)
            next[i] = (rod[i - 1] + 2 * rod[i] + rod[i + 1]) / 4;
        memcpy(rod, next, sizeof rod);
    }

    double mine = 0, total;
    for (int i = 1; i <= CELLS; i++) mine += rod[i];
    printf("Rank %d holds %6.2f\n", rank, mine);
    MPI_Reduce(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, 0, line);
    if (rank == 0) printf("After %d steps the heat adds up to %.2f\n", steps, total);

    MPI_Comm_free(&line);
    MPI_Finalize();
    return 0;
}
