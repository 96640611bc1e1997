// ranks: 7
// Grids and graphs answer their queries, and every neighbourhood collective follows their edges.
#include "../collective/trial.h"
#include "../core/expect.h"

static int me;

#define SAME(array, ...) (memcmp(array, (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__})) == 0)

static int kind_of(MPI_Comm comm) {
    int kind;
    MPI_Topo_test(comm, &kind);
    return kind;
}

// The caller's edges. Its block `i` must come from block `slots[i]` of `sources[i]`.
typedef struct {
    int in, out, sources[MOST_PEERS], slots[MOST_PEERS];
} Edges;

// The cases are allgather, allgatherv, alltoall, alltoallv and alltoallw.
static void exchange(MPI_Comm comm, const Edges *edges, int which) {
    int rank, varied = which == 1 || which > 2, personal = which >= 2;
    MPI_Comm_rank(comm, &rank);
    Shape from = shapes[(which + form + rank) % SHAPES], to = shapes[(large + rank) % SHAPES];
    Blocks out, in;
#define UNITS(sender, slot) (varied ? ((sender) + (slot) + form) % 3 : 2)
    clear_buffers();
    for (int slot = 0; slot < (personal ? edges->out : 1); slot++) {
        set_block(&out, slot, from, 2 * slot, UNITS(rank, slot));
        fill(sent, from, 2 * slot, UNITS(rank, slot), 16 * rank + slot);
    }
    for (int i = 0; i < edges->in; i++) {
        int source = edges->sources[i], slot = personal ? edges->slots[i] : 0;
        int at = varied ? 3 * (edges->in - i) : 2 * i;
        set_block(&in, i, to, at, source == MPI_PROC_NULL ? 2 : UNITS(source, slot));
        if (source != MPI_PROC_NULL) fill(expected, to, at, UNITS(source, slot), 16 * source + slot);
    }
#define SEND sent, UNITS(rank, 0) * from.per_unit, from.type
#define RECEIVE received, 2 * to.per_unit, to.type, comm
    switch (2 * which + large) {
    case 0:
        IN_FORM(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, MPI_Neighbor_allgather_init, SEND,
                RECEIVE);
        break;
    case 1:
        IN_FORM(MPI_Neighbor_allgather_c, MPI_Ineighbor_allgather_c, MPI_Neighbor_allgather_init_c,
                SEND, RECEIVE);
        break;
    case 2:
        IN_FORM(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, MPI_Neighbor_allgatherv_init,
                SEND, received, in.counts, in.displs, to.type, comm);
        break;
    case 3:
        IN_FORM(MPI_Neighbor_allgatherv_c, MPI_Ineighbor_allgatherv_c,
                MPI_Neighbor_allgatherv_init_c, SEND, received, in.counts_c, in.displs_c, to.type,
                comm);
        break;
    case 4:
        IN_FORM(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, MPI_Neighbor_alltoall_init, SEND,
                RECEIVE);
        break;
    case 5:
        IN_FORM(MPI_Neighbor_alltoall_c, MPI_Ineighbor_alltoall_c, MPI_Neighbor_alltoall_init_c,
                SEND, RECEIVE);
        break;
    case 6:
        IN_FORM(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, MPI_Neighbor_alltoallv_init, sent,
                out.counts, out.displs, from.type, received, in.counts, in.displs, to.type, comm);
        break;
    case 7:
        IN_FORM(MPI_Neighbor_alltoallv_c, MPI_Ineighbor_alltoallv_c, MPI_Neighbor_alltoallv_init_c,
                sent, out.counts_c, out.displs_c, from.type, received, in.counts_c, in.displs_c,
                to.type, comm);
        break;
    case 8:
        IN_FORM(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, MPI_Neighbor_alltoallw_init, sent,
                out.counts, out.bytes_c, out.types, received, in.counts, in.bytes_c, in.types, comm);
        break;
    default:
        IN_FORM(MPI_Neighbor_alltoallw_c, MPI_Ineighbor_alltoallw_c, MPI_Neighbor_alltoallw_init_c,
                sent, out.counts_c, out.bytes_c, out.types, received, in.counts_c, in.bytes_c,
                in.types, comm);
    }
}

static void exchange_in_every_way(MPI_Comm comm, const Edges *edges) {
    for (int which = 0; which < 5; which++)
        for (form = 0; form < FORMS; form++)
            for (large = 0; large < 2; large++) exchange(comm, edges, which);
}

static void balanced_dimensions(void) {
    int two[2] = {0}, three[3] = {0, 3, 0}, billion[3] = {0}, many[40] = {0}, uneven[2] = {4, 0};
    MPI_Dims_create(72, 2, two);
    MPI_Dims_create(60, 3, three);
    MPI_Dims_create(1000000000, 3, billion);
    MPI_Dims_create(12, 40, many);
    CHECK(SAME(two, 9, 8) && SAME(three, 5, 3, 4) && SAME(billion, 1000, 1000, 1000));
    CHECK(SAME(many, 3, 2, 2, 1) && many[39] == 1);
    CHECK(MPI_Dims_create(1, 0, NULL) == MPI_SUCCESS);
    FAILS(MPI_ERR_DIMS, MPI_Dims_create(6, 2, uneven));
}

// Its periodic dimensions of lengths 2 and 1 make one rank the neighbour on both sides.
static void grid(void) {
    int dims[3] = {3, 2, 1}, periods[3] = {0, 1, 1}, got[3][3], rank, count;
    MPI_Comm comm, copy, row, plain;
    MPI_Cart_map(MPI_COMM_WORLD, 3, dims, periods, &rank);
    CHECK(rank == (me < 6 ? me : MPI_UNDEFINED));
    FAILS(MPI_ERR_ARG, MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){3, 3}, periods, 0, &comm));
    MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periods, 1, &comm);
    CHECK((comm == MPI_COMM_NULL) == (me == 6));
    if (comm == MPI_COMM_NULL) return;

    MPI_Comm_dup(comm, &copy);
    MPI_Comm_split(comm, 0, 0, &plain);
    CHECK(kind_of(copy) == MPI_CART && kind_of(plain) == MPI_UNDEFINED);
    MPI_Cartdim_get(copy, &count);
    MPI_Cart_get(copy, 3, got[0], got[1], got[2]);
    CHECK(count == 3 && SAME(got[0], 3, 2, 1) && SAME(got[1], 0, 1, 1));
    CHECK(SAME(got[2], me / 2, me % 2, 0));
    MPI_Cart_coords(comm, 5, 3, got[0]);
    MPI_Cart_rank(comm, (int[]){1, -3, 9}, &rank);
    CHECK(SAME(got[0], 2, 1, 0) && rank == 3);
    FAILS(MPI_ERR_ARG, MPI_Cart_rank(comm, (int[]){3, 0, 0}, &rank));
    FAILS(MPI_ERR_RANK, MPI_Cart_coords(comm, 6, 3, got[0]));
    FAILS(MPI_ERR_TOPOLOGY, MPI_Cartdim_get(plain, &count));
    FAILS(MPI_ERR_ARG, MPI_Cart_shift(comm, 3, 1, &rank, &rank));

    Edges edges = {6, 6, {0}, {1, 0, 3, 2, 5, 4}};
    for (int d = 0; d < 3; d++)
        MPI_Cart_shift(comm, d, 1, &edges.sources[2 * d], &edges.sources[2 * d + 1]);
    int above = me < 2 ? MPI_PROC_NULL : me - 2, below = me < 4 ? me + 2 : MPI_PROC_NULL;
    CHECK(SAME(edges.sources, above, below, me ^ 1, me ^ 1, me, me));
    exchange_in_every_way(comm, &edges);

    MPI_Cart_sub(comm, (int[]){1, 0, 1}, &row);
    MPI_Cart_get(row, 2, got[0], got[1], got[2]);
    MPI_Allreduce(&me, &count, 1, MPI_INT, MPI_SUM, row);
    CHECK(SAME(got[0], 3, 1) && SAME(got[1], 0, 1) && SAME(got[2], me / 2, 0));
    CHECK(count == 6 + 3 * (me % 2));
    MPI_Comm_free(&row);
    MPI_Comm_free(&plain);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
}

// Ranks 0 and 1 are joined twice, rank 2 to rank 0 and to itself, and rank 3 to none.
static void graph(void) {
    int index[4] = {3, 5, 7, 7}, list[7] = {1, 2, 1, 0, 0, 2, 0}, got[2][7], nodes, count;
    Edges edges[4] = {{3, 3, {1, 2, 1}, {0, 1, 1}}, {2, 2, {0, 0}, {0, 2}}, {2, 2, {2, 0}, {0, 1}}};
    MPI_Comm comm;
    MPI_Graph_map(MPI_COMM_WORLD, 4, index, list, &count);
    CHECK(count == (me < 4 ? me : MPI_UNDEFINED));
    FAILS(MPI_ERR_ARG, MPI_Graph_create(MPI_COMM_WORLD, 2, index, list, 0, &comm));
    MPI_Graph_create(MPI_COMM_WORLD, 4, index, list, 0, &comm);
    CHECK((comm == MPI_COMM_NULL) == (me >= 4));
    if (comm == MPI_COMM_NULL) return;
    MPI_Graphdims_get(comm, &nodes, &count);
    MPI_Graph_get(comm, 4, 7, got[0], got[1]);
    CHECK(kind_of(comm) == MPI_GRAPH && nodes == 4 && count == 7);
    CHECK(SAME(got[0], 3, 5, 7, 7) && SAME(got[1], 1, 2, 1, 0, 0, 2, 0));
    MPI_Graph_neighbors_count(comm, 2, &count);
    MPI_Graph_neighbors(comm, 2, 2, got[0]);
    CHECK(count == 2 && SAME(got[0], 2, 0));
    exchange_in_every_way(comm, &edges[me]);
    MPI_Comm_free(&comm);
}

static void adjacent_graph(void) {
    int sources[2] = {(me + 5) % 7, (me + 6) % 7}, targets[2] = {(me + 1) % 7, (me + 2) % 7};
    int got[4][2], degrees[3];
    MPI_Comm comm;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, sources, (int[]){2, 1}, 2, targets,
                                   (int[]){1, 2}, MPI_INFO_NULL, 0, &comm);
    MPI_Dist_graph_neighbors_count(comm, &degrees[0], &degrees[1], &degrees[2]);
    MPI_Dist_graph_neighbors(comm, 2, got[0], got[1], 2, got[2], got[3]);
    CHECK(kind_of(comm) == MPI_DIST_GRAPH && SAME(degrees, 2, 2, 1));
    CHECK(SAME(got[0], sources[0], sources[1]) && SAME(got[1], 2, 1));
    CHECK(SAME(got[2], targets[0], targets[1]) && SAME(got[3], 1, 2));
    exchange_in_every_way(comm, &(Edges){2, 2, {sources[0], sources[1]}, {1, 0}});
    MPI_Comm_free(&comm);
}

// Odd ranks name the edges of a ring, and the others none.
static void scattered_graph(int weighted) {
    int sources[3] = {me - 1, me, 6}, targets[3] = {me, me + 1, 0}, got[4] = {-1, -1, -1, -1};
    int count = me % 2 == 0 ? 0 : me == 5 ? 3 : 2, degrees[3], before = (me + 6) % 7;
    const int *weights = !weighted ? MPI_UNWEIGHTED : count ? sources : MPI_WEIGHTS_EMPTY;
    MPI_Comm comm;
    MPI_Dist_graph_create(MPI_COMM_WORLD, count, sources, (int[]){1, 1, 1}, targets, weights,
                          MPI_INFO_NULL, 1, &comm);
    MPI_Dist_graph_neighbors_count(comm, &degrees[0], &degrees[1], &degrees[2]);
    MPI_Dist_graph_neighbors(comm, 1, &got[0], &got[1], 1, &got[2], &got[3]);
    CHECK(SAME(degrees, 1, 1, weighted));
    CHECK(SAME(got, before, weighted ? before : -1, (me + 1) % 7, weighted ? me : -1));
    exchange(comm, &(Edges){1, 1, {before}, {0}}, 2);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    make_shapes();
    adjacent_graph();
    form = large = 0;
    scattered_graph(0);
    scattered_graph(1);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    balanced_dimensions();
    grid();
    graph();
    free_shapes();
    MPI_Finalize();
    if (me == 0) puts("ok");
    return 0;
}
