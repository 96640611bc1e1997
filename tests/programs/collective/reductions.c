// ranks: 10
// Seeded trials of every reduction, in every form, against a plain model of the combining tree.
#include <complex.h>
#include <stdbool.h>

#include "trial.h"

static Party party;
static Shape shape;
static MPI_Op op, scrambling, scrambling_large;
static int me, in_place, salt;

// Neither commutative nor associative, so the result shows the exact order of combination.
static int scramble(int left, int right) { return mix(3u * left + right) >> 8; }

static void scramble_large(void *in, void *inout, MPI_Count *count, MPI_Datatype *type) {
    CHECK(*type == shape.type);
    const int *left = in;
    int *right = inout;
    for (int i = 0; i < *count * 2 / shape.per_unit; i++)
        right[i * shape.spacing] = scramble(left[i * shape.spacing], right[i * shape.spacing]);
}

static void scramble_plain(void *in, void *inout, int *count, MPI_Datatype *type) {
    MPI_Count wide = *count;
    scramble_large(in, inout, &wide, type);
}

static int combine(int left, int right) {
    return op == MPI_SUM ? left + right : scramble(left, right);
}

static int contribution(int world_rank, int i) { return mix((salt + world_rank) * 64 + i) >> 8; }

// The greatest power of two below `count` goes to the left: ((0 1) (2 3)) 4.
static int tree(int first, int count, int i) {
    if (count == 1) return contribution(first, i);
    int half = 1;
    while (2 * half < count) half *= 2;
    return combine(tree(first, half, i), tree(first + half, count - half, i));
}

// Gives the caller's units, and returns the send buffer to pass.
static const void *contribute(int units, int here) {
    fill(here ? before : sent, shape, 0, units, salt + me);
    memcpy(expected, before, sizeof before);
    return here ? MPI_IN_PLACE : sent;
}

static void expect_reduced(int at, int units) {
    for (int i = 0; i < 2 * units; i++)
        expected[i * shape.spacing] = tree(party.first_peer, party.peers, 2 * at + i);
}

#define DATA source, received, units * shape.per_unit, shape.type, op

static void reduce(int units) {
    Root root = draw_root(party);
    const void *source = contribute(units, in_place && root.is_root);
    if (root.is_root) expect_reduced(0, units);
    if (large)
        IN_FORM(MPI_Reduce_c, MPI_Ireduce_c, MPI_Reduce_init_c, DATA, root.argument, party.comm);
    else IN_FORM(MPI_Reduce, MPI_Ireduce, MPI_Reduce_init, DATA, root.argument, party.comm);
}

static void allreduce(int units) {
    const void *source = contribute(units, in_place);
    expect_reduced(0, units);
    if (large) IN_FORM(MPI_Allreduce_c, MPI_Iallreduce_c, MPI_Allreduce_init_c, DATA, party.comm);
    else IN_FORM(MPI_Allreduce, MPI_Iallreduce, MPI_Allreduce_init, DATA, party.comm);
}

static void reduce_scatter_block(int units) {
    // Both groups of an intercommunicator must give vectors of one length.
    if (party.inter) units = units ? party.peers : 0;
    const void *source = contribute(units * party.size, in_place);
    expect_reduced(units * party.rank, units);
    if (large)
        IN_FORM(MPI_Reduce_scatter_block_c, MPI_Ireduce_scatter_block_c,
                MPI_Reduce_scatter_block_init_c, DATA, party.comm);
    else
        IN_FORM(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, MPI_Reduce_scatter_block_init,
                DATA, party.comm);
}

static void reduce_scatter(int units) {
    Blocks b;
    int total = 7 * units;
    const void *source = contribute(total, in_place);
    for (int rank = 0, at = 0; rank < party.size; rank++) {
        int length = rank + 1 == party.size ? total - at : mix(salt + rank) % (total - at + 1) / 2;
        set_block(&b, rank, shape, at, length);
        if (rank == party.rank) expect_reduced(at, length);
        at += length;
    }
    if (large)
        IN_FORM(MPI_Reduce_scatter_c, MPI_Ireduce_scatter_c, MPI_Reduce_scatter_init_c, source,
                received, b.counts_c, shape.type, op, party.comm);
    else
        IN_FORM(MPI_Reduce_scatter, MPI_Ireduce_scatter, MPI_Reduce_scatter_init, source, received,
                b.counts, shape.type, op, party.comm);
}

static void scan(int units, int inclusive) {
    const void *source = contribute(units, in_place);
    for (int i = 0; i < 2 * units && party.rank + inclusive > 0; i++) {
        int prefix = contribution(party.first, i);
        for (int rank = 1; rank < party.rank + inclusive; rank++)
            prefix = combine(prefix, contribution(party.first + rank, i));
        expected[i * shape.spacing] = prefix;
    }
    if (inclusive && large) IN_FORM(MPI_Scan_c, MPI_Iscan_c, MPI_Scan_init_c, DATA, party.comm);
    else if (inclusive) IN_FORM(MPI_Scan, MPI_Iscan, MPI_Scan_init, DATA, party.comm);
    else if (large) IN_FORM(MPI_Exscan_c, MPI_Iexscan_c, MPI_Exscan_init_c, DATA, party.comm);
    else IN_FORM(MPI_Exscan, MPI_Iexscan, MPI_Exscan_init, DATA, party.comm);
}

static void trial(int which) {
    int wants_in_place = draw(3) == 0, units = draw(4);
    MPI_Op ops[] = {MPI_SUM, scrambling, scrambling_large};
    in_place = wants_in_place && !party.inter;
    large = draw(2);
    op = ops[draw(3)];
    shape = shapes[draw(SHAPES)];
    salt = draw(1 << 20);
    clear_buffers();
    if (which == 0) reduce(units);
    else if (which == 1) allreduce(units);
    else if (which == 2) reduce_scatter_block(units);
    else if (which == 3) reduce_scatter(units);
    else if (!party.inter) scan(units, which == 4);
}

static double term(int world_rank) { return (mix(world_rank) % 2000 - 999.3) * (1 << world_rank); }

static double sum_tree(int first, int count) {
    if (count == 1) return term(first);
    int half = 1;
    while (2 * half < count) half *= 2;
    return sum_tree(first, half) + sum_tree(first + half, count - half);
}

// Whether the host or a schedule adds them, and wherever the root is.
static void sums_have_the_same_bits(void) {
    double mine = term(me), wanted = sum_tree(party.first, party.size), sum;
    MPI_Request request;
    MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, party.comm);
    CHECK(sum == wanted);
    sum = 0;
    MPI_Allreduce_init(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, party.comm, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    CHECK(sum == wanted);
    for (int root = 0; root < party.size; root++) {
        sum = 0;
        MPI_Reduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, root, party.comm);
        CHECK(root != party.rank || sum == wanted);
    }
}

// The host combines for the first call, and the library for the second.
#define REDUCES(c_type, datatype, operation, value, wanted) \
    do { \
        c_type mine = (value), all, root; \
        MPI_Allreduce(&mine, &all, 1, datatype, operation, MPI_COMM_WORLD); \
        MPI_Reduce(&mine, &root, 1, datatype, operation, 3, MPI_COMM_WORLD); \
        CHECK(all == (wanted) && (me != 3 || root == all)); \
    } while (0)

#define LOCATES(c_type, datatype) \
    do { \
        struct { c_type value; int index; } mine[2] = {{me % 4, me}, {-me / 3, me}}, got[2]; \
        MPI_Allreduce(mine, got, 2, datatype, MPI_MAXLOC, MPI_COMM_WORLD); \
        CHECK(got[0].value == 3 && got[0].index == 3 && got[1].value == 0 && got[1].index == 0); \
        MPI_Scan(mine, got, 2, datatype, MPI_MINLOC, MPI_COMM_WORLD); \
        CHECK(got[0].index == 0 && got[1].value == -me / 3 && got[1].index == me / 3 * 3); \
    } while (0)

static void predefined_operations(void) {
    REDUCES(signed char, MPI_SIGNED_CHAR, MPI_MIN, me - 5, -5);
    REDUCES(unsigned short, MPI_UNSIGNED_SHORT, MPI_MAX, me - 5, 65535);
    REDUCES(long, MPI_LONG, MPI_PROD, me + 1, 3628800);
    REDUCES(uint64_t, MPI_UINT64_T, MPI_BOR, 1ull << (40 + me), 1023ull << 40);
    REDUCES(unsigned char, MPI_BYTE, MPI_BAND, 0xf0 | me, 0xf0);
    REDUCES(MPI_Aint, MPI_AINT, MPI_BXOR, me, 1);
    REDUCES(bool, MPI_C_BOOL, MPI_LAND, me != 4, false);
    REDUCES(int, MPI_INT, MPI_LOR, me == 4 ? 8 : 0, 1);
    REDUCES(short, MPI_SHORT, MPI_LXOR, me, 1);
    REDUCES(float, MPI_FLOAT, MPI_SUM, me + 0.5f, 50);
    REDUCES(long double, MPI_LONG_DOUBLE, MPI_SUM, me ? 0x1p-100L : 1, 1 + 9 * 0x1p-100L);
    REDUCES(double complex, MPI_C_DOUBLE_COMPLEX, MPI_PROD, 1 + I, 32 * I);
    LOCATES(short, MPI_SHORT_INT);
    LOCATES(int, MPI_2INT);
    LOCATES(long, MPI_LONG_INT);
    LOCATES(float, MPI_FLOAT_INT);
    LOCATES(double, MPI_DOUBLE_INT);
    LOCATES(long double, MPI_LONG_DOUBLE_INT);
}

static void local_reductions(void) {
    int left[4] = {1, 2, 3, 4}, right[4] = {10, 20, 30, 40};
    MPI_Reduce_local(left, right, 3, MPI_INT, MPI_SUM);
    CHECK(right[0] == 11 && right[2] == 33 && right[3] == 40);
    shape = shapes[2];
    MPI_Reduce_local_c(left, right, 1, shape.type, scrambling);
    CHECK(right[0] == scramble(1, 11) && right[1] == 22 && right[2] == scramble(3, 33));
}

// Adds one int that lies `lower bound` bytes into each element.
static void add_inner(void *in, void *inout, int *count, MPI_Datatype *type) {
    MPI_Aint lower, extent;
    CHECK(MPI_Type_get_true_extent(*type, &lower, &extent) == MPI_SUCCESS && *count == 1);
    *(int *)((char *)inout + lower) += *(int *)((char *)in + lower);
}

static void pending_reductions_keep_what_they_use(void) {
    int mine[3] = {-1, -1, me}, sum[3] = {0}, one = 1, two = 2, commutes;
    MPI_Datatype third;
    MPI_Op adding;
    MPI_Request request;
    MPI_Type_indexed(1, &one, &two, MPI_INT, &third);
    MPI_Type_commit(&third);
    MPI_Op_create(add_inner, 1, &adding);
    MPI_Op_commutative(adding, &commutes);
    CHECK(commutes);
    MPI_Iallreduce(mine, sum, 1, third, adding, MPI_COMM_WORLD, &request);
    MPI_Type_free(&third);
    MPI_Op_free(&adding);
    CHECK(adding == MPI_OP_NULL);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(sum[0] == 0 && sum[1] == 0 && sum[2] == 45);
}

int main(int argc, char **argv) {
    int commutes;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    make_shapes();
    MPI_Op_create(scramble_plain, 0, &scrambling);
    MPI_Op_create_c(scramble_large, 0, &scrambling_large);
    MPI_Op_commutative(scrambling, &commutes);
    CHECK(!commutes);
    for (int cut = 0; cut < 10; cut++) {
        for (int inter = 0; inter < (cut ? 2 : 1); inter++) {
            party = cut_world(cut, inter);
            for (int which = 0; which < 6; which++)
                for (form = 0; form < FORMS; form++) trial(which);
            if (!inter) sums_have_the_same_bits();
            MPI_Comm_free(&party.comm);
        }
    }
    predefined_operations();
    local_reductions();
    pending_reductions_keep_what_they_use();
    MPI_Op_free(&scrambling);
    MPI_Op_free(&scrambling_large);
    free_shapes();
    MPI_Finalize();
    if (me == 0) puts("ok");
    return 0;
}
