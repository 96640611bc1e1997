// ranks: 1000
// Each schedule at a size where its trees are deep and lopsided, and its windows many.
#include <mpi.h>

#include "../../../programs/check.h"

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++) ((int *)inout)[i] += ((int *)in)[i];
}

int main(int argc, char **argv) {
    int rank, size, got, part_size, part_rank;
    MPI_Comm world = MPI_COMM_WORLD, part, ring;
    MPI_Op adding;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    MPI_Op_create(add, 1, &adding);
    int *all = calloc(size, sizeof *all), total = size * (size - 1) / 2;

    MPI_Allreduce(&rank, &got, 1, MPI_INT, adding, world);
    CHECK(got == total);
    MPI_Reduce(&rank, &got, 1, MPI_INT, MPI_MAX, size - 2, world);
    MPI_Bcast(&got, 1, MPI_INT, size - 2, world);
    CHECK(got == size - 1);
    MPI_Scan(&rank, &got, 1, MPI_INT, MPI_SUM, world);
    CHECK(got == rank * (rank + 1) / 2);
    MPI_Allgather(&rank, 1, MPI_INT, all, 1, MPI_INT, world);
    for (int i = 0; i < size; i++) CHECK(all[i] == i);
    MPI_Reduce_scatter_block(all, &got, 1, MPI_INT, MPI_SUM, world);
    CHECK(got == rank * size);

    int next = (rank + 1) % size, one = 1;
    MPI_Dist_graph_create(world, 1, &rank, &one, &next, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &ring);
    MPI_Neighbor_allgather(&next, 1, MPI_INT, &got, 1, MPI_INT, ring);
    CHECK(got == rank);

    // An all-to-all takes the square of its size in messages, so only some ranks make one.
    MPI_Comm_split(world, rank < 150 ? 0 : MPI_UNDEFINED, rank, &part);
    if (part != MPI_COMM_NULL) {
        int counts[150], places[150];
        MPI_Comm_rank(part, &part_rank);
        MPI_Comm_size(part, &part_size);
        for (int i = 0; i < part_size; i++) counts[i] = 1, places[i] = i, all[i] = 150 * rank + i;
        MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_INT, all, counts, places, MPI_INT, part);
        for (int i = 0; i < part_size; i++) CHECK(all[i] == 150 * i + part_rank);
        MPI_Comm_free(&part);
    }
    MPI_Comm_free(&ring);
    MPI_Op_free(&adding);
    MPI_Finalize();
    if (rank == 0) puts("ok");
    return 0;
}
