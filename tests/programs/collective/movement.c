// ranks: 10
// Seeded trials of every collective that moves data, in every form, against a plain model.
#include "trial.h"

static Party party;
static Shape from, to;
static int me, in_place, regular_units, salt, spread;

// What world rank `a` sends to `b`. A collective that sends all peers the same takes `b` as 0.
static uint32_t key(int a, int b) { return salt + 16 * a + b; }

// How many units pass between two ranks. Exchanging in place needs the same both ways.
static int units(int varied, int a, int b) {
    if (!varied) return regular_units;
    return mix(in_place && a > b ? key(b, a) : key(a, b)) % 4;
}

// Where a peer's block begins: end to end, or in reverse with gaps.
static int place(int varied, int peer, int *next, int length) {
    int at = varied && spread ? 4 * (party.peers - 1 - peer) + 1 : *next;
    *next += length;
    return at;
}

static void barrier(void) {
    IN_FORM(MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init, party.comm);
}

static void broadcast(void) {
    Root root = draw_root(party);
    Shape shape = root.is_root ? from : to;
    if (root.is_root) fill(before, shape, 0, regular_units, salt);
    if (root.is_root || root.is_leaf) fill(expected, shape, 0, regular_units, salt);
#define ARGUMENTS received, regular_units * shape.per_unit, shape.type, root.argument, party.comm
    if (large) IN_FORM(MPI_Bcast_c, MPI_Ibcast_c, MPI_Bcast_init_c, ARGUMENTS);
    else IN_FORM(MPI_Bcast, MPI_Ibcast, MPI_Bcast_init, ARGUMENTS);
#undef ARGUMENTS
}

#define SEND_ONE source, mine * from.per_unit, from.type
#define RECEIVE_EQUAL received, regular_units * to.per_unit, to.type

// Lays out a gather at the caller, whose own block is already there if `keeps` is set.
static void expect_gathered(Blocks *blocks, int varied, int keeps) {
    for (int peer = 0, next = 0; peer < party.peers; peer++) {
        int sender = party.first_peer + peer, length = units(varied, sender, 0);
        int at = place(varied, peer, &next, length);
        set_block(blocks, peer, to, at, length);
        fill(expected, to, at, length, key(sender, 0));
        if (keeps && sender == me) fill(before, to, at, length, key(me, 0));
    }
}

static void gather(int varied) {
    Root root = draw_root(party);
    Blocks b;
    int mine = units(varied, me, 0);
    const void *source = in_place && root.is_root ? MPI_IN_PLACE : sent;
    fill(sent, from, 0, mine, key(me, 0));
    if (root.is_root) expect_gathered(&b, varied, in_place);
#define END root.argument, party.comm
    if (!varied && large)
        IN_FORM(MPI_Gather_c, MPI_Igather_c, MPI_Gather_init_c, SEND_ONE, RECEIVE_EQUAL, END);
    else if (!varied)
        IN_FORM(MPI_Gather, MPI_Igather, MPI_Gather_init, SEND_ONE, RECEIVE_EQUAL, END);
    else if (large)
        IN_FORM(MPI_Gatherv_c, MPI_Igatherv_c, MPI_Gatherv_init_c, SEND_ONE, received, b.counts_c,
                b.displs_c, to.type, END);
    else
        IN_FORM(MPI_Gatherv, MPI_Igatherv, MPI_Gatherv_init, SEND_ONE, received,
                root.is_root ? b.counts : NULL, root.is_root ? b.displs : NULL, to.type, END);
}

static void scatter(int varied) {
    Root root = draw_root(party);
    Blocks b;
    int mine = units(varied, me, 0), keeps = in_place && root.is_root;
    void *target = keeps ? MPI_IN_PLACE : received;
    if (root.is_leaf && !keeps) fill(expected, to, 0, mine, key(me, 0));
    for (int peer = 0, next = 0; root.is_root && peer < party.peers; peer++) {
        int receiver = party.first_peer + peer, length = units(varied, receiver, 0);
        int at = place(varied, peer, &next, length);
        set_block(&b, peer, from, at, length);
        fill(sent, from, at, length, key(receiver, 0));
    }
#define SEND_EQUAL sent, regular_units * from.per_unit, from.type
#define RECEIVE_ONE target, mine * to.per_unit, to.type
    if (!varied && large)
        IN_FORM(MPI_Scatter_c, MPI_Iscatter_c, MPI_Scatter_init_c, SEND_EQUAL, RECEIVE_ONE, END);
    else if (!varied)
        IN_FORM(MPI_Scatter, MPI_Iscatter, MPI_Scatter_init, SEND_EQUAL, RECEIVE_ONE, END);
    else if (large)
        IN_FORM(MPI_Scatterv_c, MPI_Iscatterv_c, MPI_Scatterv_init_c, sent, b.counts_c, b.displs_c,
                from.type, RECEIVE_ONE, END);
    else
        IN_FORM(MPI_Scatterv, MPI_Iscatterv, MPI_Scatterv_init, sent, b.counts, b.displs, from.type,
                RECEIVE_ONE, END);
}

static void allgather(int varied) {
    Blocks b;
    int mine = units(varied, me, 0);
    const void *source = in_place ? MPI_IN_PLACE : sent;
    fill(sent, from, 0, mine, key(me, 0));
    expect_gathered(&b, varied, in_place);
    if (!varied && large)
        IN_FORM(MPI_Allgather_c, MPI_Iallgather_c, MPI_Allgather_init_c, SEND_ONE, RECEIVE_EQUAL,
                party.comm);
    else if (!varied)
        IN_FORM(MPI_Allgather, MPI_Iallgather, MPI_Allgather_init, SEND_ONE, RECEIVE_EQUAL,
                party.comm);
    else if (large)
        IN_FORM(MPI_Allgatherv_c, MPI_Iallgatherv_c, MPI_Allgatherv_init_c, SEND_ONE, received,
                b.counts_c, b.displs_c, to.type, party.comm);
    else
        IN_FORM(MPI_Allgatherv, MPI_Iallgatherv, MPI_Allgatherv_init, SEND_ONE, received, b.counts,
                b.displs, to.type, party.comm);
}

// `varied` is 1 for the `v` calls and 2 for the `w` calls.
static void alltoall(int varied) {
    Blocks out, in;
    int mine = regular_units;
    const void *source = in_place ? MPI_IN_PLACE : sent;
    for (int peer = 0, next_out = 0, next_in = 0; peer < party.peers; peer++) {
        int other = party.first_peer + peer;
        int giving = units(varied, me, other), taking = units(varied, other, me);
        int out_at = place(varied, peer, &next_out, giving);
        int in_at = place(varied, peer, &next_in, taking);
        // The two dense shapes place their ints alike, so they can be mixed.
        Shape out_shape = varied == 2 && from.spacing == 1 ? shapes[peer % 2] : from;
        Shape in_shape = varied == 2 && to.spacing == 1 ? shapes[(peer + me) % 2] : to;
        set_block(&out, peer, out_shape, out_at, giving);
        set_block(&in, peer, in_shape, in_at, taking);
        fill(sent, from, out_at, giving, key(me, other));
        fill(expected, to, in_at, taking, key(other, me));
        if (in_place) fill(before, to, in_at, giving, key(me, other));
    }
    if (!varied && large)
        IN_FORM(MPI_Alltoall_c, MPI_Ialltoall_c, MPI_Alltoall_init_c, SEND_ONE, RECEIVE_EQUAL,
                party.comm);
    else if (!varied)
        IN_FORM(MPI_Alltoall, MPI_Ialltoall, MPI_Alltoall_init, SEND_ONE, RECEIVE_EQUAL,
                party.comm);
    else if (varied == 1 && large)
        IN_FORM(MPI_Alltoallv_c, MPI_Ialltoallv_c, MPI_Alltoallv_init_c, source, out.counts_c,
                out.displs_c, from.type, received, in.counts_c, in.displs_c, to.type, party.comm);
    else if (varied == 1)
        IN_FORM(MPI_Alltoallv, MPI_Ialltoallv, MPI_Alltoallv_init, source, out.counts, out.displs,
                from.type, received, in.counts, in.displs, to.type, party.comm);
    else if (large)
        IN_FORM(MPI_Alltoallw_c, MPI_Ialltoallw_c, MPI_Alltoallw_init_c, source, out.counts_c,
                out.bytes_c, out.types, received, in.counts_c, in.bytes_c, in.types, party.comm);
    else
        IN_FORM(MPI_Alltoallw, MPI_Ialltoallw, MPI_Alltoallw_init, source, out.counts, out.bytes,
                out.types, received, in.counts, in.bytes, in.types, party.comm);
}

static void trial(int which) {
    int wants_in_place = draw(3) == 0, some_large = draw(3);
    in_place = wants_in_place && !party.inter;
    // A large-count call matches the plain one.
    large = some_large == 2 ? me % 2 : some_large;
    from = shapes[(draw(SHAPES) + me) % SHAPES];
    to = shapes[(draw(SHAPES) + me / 2) % SHAPES];
    regular_units = draw(4);
    spread = (draw(2) + me / 3) % 2;
    salt = draw(1 << 20);
    clear_buffers();
    if (which == 0) barrier();
    else if (which == 1) broadcast();
    else if (which < 4) gather(which - 2);
    else if (which < 6) scatter(which - 4);
    else if (which < 8) allgather(which - 6);
    else alltoall(which - 8);
}

// No rank leaves a barrier before the last has entered it.
static void barrier_holds_everyone(void) {
    MPI_Request request;
    int done = 0, go = 0;
    if (me == 3) MPI_Recv(&go, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    if (me == 0) {
        for (int i = 0; i < 20 && !done; i++) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
        MPI_Send(&go, 1, MPI_INT, 3, 0, MPI_COMM_WORLD);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// Persistent calls may be started in any order, and others may be under way meanwhile.
static void pending_calls_do_not_cross(void) {
    int values[4];
    MPI_Request requests[4];
    for (int i = 0; i < 4; i++) values[i] = me == 0 ? 100 + i : 0;
    MPI_Bcast_init(&values[0], 1, MPI_INT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Bcast_init(&values[1], 1, MPI_INT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Start(&requests[me % 2]);
    MPI_Ibcast(&values[2], 1, MPI_INT, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Ibcast(&values[3], 1, MPI_INT, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Start(&requests[1 - me % 2]);
    for (int i = 3; i >= 0; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        CHECK(values[i] == 100 + i);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void a_finished_request_may_be_freed(void) {
    MPI_Request request;
    int done = 0, value = me;
    MPI_Ibcast(&value, 1, MPI_INT, 4, MPI_COMM_WORLD, &request);
    while (!done) MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    CHECK(MPI_Request_free(&request) == MPI_SUCCESS && value == 4);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    make_shapes();
    for (int cut = 0; cut < 10; cut++) {
        for (int inter = 0; inter < (cut ? 2 : 1); inter++) {
            party = cut_world(cut, inter);
            for (int which = 0; which < 11; which++)
                for (form = 0; form < FORMS; form++) trial(which);
            MPI_Comm_free(&party.comm);
        }
    }
    barrier_holds_everyone();
    pending_calls_do_not_cross();
    a_finished_request_may_be_freed();
    free_shapes();
    MPI_Finalize();
    if (me == 0) puts("ok");
    return 0;
}
