// ranks: 3
// Collectives whose ranks disagree, one for each argument. Rank 1 is the odd one out.
#include <mpi.h>
#include <string.h>

static int in[8], out[24], ones[3] = {1, 1, 1}, twos[3] = {2, 2, 2}, places[3] = {0, 2, 4};
static MPI_Comm world;

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Datatype second) {
    MPI_Datatype pair;
    MPI_Type_create_struct(2, ones, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){first, second}, &pair);
    MPI_Type_commit(&pair);
    return pair;
}

#define CASE(name) if (strcmp(argv[1], name) == 0)

int main(int argc, char **argv) {
    int rank;
    MPI_Comm grid;
    MPI_Init(&argc, &argv);
    world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &rank);
    CASE("datatype") {
        if (rank != 1) MPI_Bcast(in, 2, MPI_INT, 0, world);  // datatype
        else MPI_Bcast(in, 2, MPI_FLOAT, 0, world);          // datatype
    }
    CASE("mixed") {
        if (rank != 1) MPI_Bcast(in, 2, pair_of(MPI_INT, MPI_FLOAT), 0, world);  // mixed
        else MPI_Bcast(in, 2, pair_of(MPI_INT, MPI_UNSIGNED), 0, world);         // mixed
    }
    CASE("bytes") {
        if (rank != 1) MPI_Scatter(out, 8, MPI_BYTE, in, 8, MPI_BYTE, 0, world);  // bytes
        else MPI_Scatter(NULL, 0, MPI_INT, in, 3, MPI_INT, 0, world);             // bytes
    }
    CASE("operation") {
        if (rank != 1) MPI_Scan(in, out, 1, MPI_INT, MPI_SUM, world);  // operation
        else MPI_Scan(in, out, 1, MPI_INT, MPI_BOR, world);            // operation
    }
    CASE("block-datatype") {
        if (rank != 1)
            MPI_Gatherv(in, 1, MPI_INT, out, ones, places, MPI_INT, 0, world);  // block-datatype
        else MPI_Gatherv(in, 1, MPI_FLOAT, NULL, NULL, NULL, MPI_INT, 0, world);  // block-datatype
    }
    CASE("short-block") {
        if (rank != 1)
            MPI_Gatherv(in, 2, MPI_INT, out, twos, places, MPI_INT, 0, world);  // short-block
        else MPI_Gatherv(in, 1, MPI_INT, NULL, NULL, NULL, MPI_INT, 0, world);  // short-block
    }
    CASE("grid") {
        if (rank != 1) MPI_Cart_create(world, 2, (int[]){3, 1}, ones, 0, &grid);  // grid
        else MPI_Cart_create(world, 2, (int[]){1, 3}, ones, 0, &grid);            // grid
    }
    MPI_Finalize();
    return 0;
}
