// Pi is the area under 4 / (1 + x^2) from 0 to 1. Rank 0 reads a number of
// strips from standard input and broadcasts it; a reduction adds up the areas.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    // Only rank 0 has standard input.
    int strips = 0;
    if (rank == 0 && (scanf("%d", &strips) != 1 || strips < 1)) {
        fprintf(stderr, "Give a number of strips on standard input.\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Bcast(&strips, 1, MPI_INT, 0, MPI_COMM_WORLD);

    double mine = 0;
    for (int strip = rank; strip < strips; strip += size) {
        double x = (strip + 0.5) / strips;
        mine += 4 / (1 + x * x) / strips;
    }

    double pi;
    MPI_Reduce(&mine, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("With %d strips, pi is about %.9f\n", strips, pi);

    MPI_Finalize();
    return 0;
}
