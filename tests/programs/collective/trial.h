// What the seeded trials of collectives share: draws, forms of call, and buffers with a model.
#include <mpi.h>
#include <stdint.h>
#include <string.h>

#include "../check.h"

// Every rank makes the same draws in the same order.
static uint32_t draws = 20250605;

static inline uint32_t mix(uint32_t x) {
    x = (x ^ x >> 16) * 0x45d9f3bu;
    x = (x ^ x >> 16) * 0x45d9f3bu;
    return x ^ x >> 16;
}

static inline int draw(int below) { return mix(draws++) % below; }

// Data comes in units of two ints, which each side may describe in its own way.
typedef struct {
    MPI_Datatype type;
    int per_unit;  // instances of `type` in a unit
    int spacing;   // from one int to the next
} Shape;

enum { SHAPES = 3, ROOM = 512, UNTOUCHED = -7 };
static Shape shapes[SHAPES];

static inline void make_shapes(void) {
    MPI_Datatype both, gapped, vector;
    MPI_Type_contiguous(2, MPI_INT, &both);
    MPI_Type_vector(2, 1, 2, MPI_INT, &vector);
    MPI_Type_create_resized(vector, 0, 4 * sizeof(int), &gapped);
    MPI_Type_free(&vector);
    MPI_Type_commit(&both);
    MPI_Type_commit(&gapped);
    shapes[0] = (Shape){MPI_INT, 2, 1};
    shapes[1] = (Shape){both, 1, 1};
    shapes[2] = (Shape){gapped, 1, 2};
}

static inline void free_shapes(void) {
    MPI_Type_free(&shapes[1].type);
    MPI_Type_free(&shapes[2].type);
}

// `before` is what `received` holds when a call starts, and `expected` what it must hold after.
static int sent[ROOM], before[ROOM], received[ROOM], expected[ROOM];

static inline void clear_buffers(void) {
    for (int i = 0; i < ROOM; i++) sent[i] = before[i] = expected[i] = UNTOUCHED;
}

// Writes the `units` that `key` stands for, from unit `at`.
static inline void fill(int *buffer, Shape shape, int at, int units, uint32_t key) {
    for (int i = 0; i < 2 * units; i++) buffer[(2 * at + i) * shape.spacing] = mix(key * 64 + i) >> 8;
}

enum { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };
static int form, large;

static inline void begin_call(void) { memcpy(received, before, sizeof received); }
static inline int as_expected(void) { return memcmp(received, expected, sizeof received) == 0; }

// Makes a call in the current form. A persistent one runs twice.
#define IN_FORM(blocking, nonblocking, persistent, ...) \
    do { \
        MPI_Request request; \
        begin_call(); \
        if (form == BLOCKING) { \
            CHECK(blocking(__VA_ARGS__) == MPI_SUCCESS); \
        } else if (form == NONBLOCKING) { \
            CHECK(nonblocking(__VA_ARGS__, &request) == MPI_SUCCESS); \
            CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS); \
        } else { \
            CHECK(persistent(__VA_ARGS__, MPI_INFO_NULL, &request) == MPI_SUCCESS); \
            for (int run = 0; run < 2; run++) { \
                begin_call(); \
                CHECK(MPI_Start(&request) == MPI_SUCCESS); \
                CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS); \
                CHECK(as_expected()); \
            } \
            MPI_Request_free(&request); \
        } \
        CHECK(as_expected()); \
    } while (0)

enum { MOST_PEERS = 12 };

// The arrays of a `v` or `w` call, in both widths.
typedef struct {
    int counts[MOST_PEERS], displs[MOST_PEERS], bytes[MOST_PEERS];
    MPI_Count counts_c[MOST_PEERS];
    MPI_Aint displs_c[MOST_PEERS], bytes_c[MOST_PEERS];
    MPI_Datatype types[MOST_PEERS];
} Blocks;

static inline void set_block(Blocks *blocks, int peer, Shape shape, int at, int units) {
    blocks->counts_c[peer] = blocks->counts[peer] = units * shape.per_unit;
    blocks->displs_c[peer] = blocks->displs[peer] = at * shape.per_unit;
    blocks->bytes_c[peer] = blocks->bytes[peer] = 2 * at * shape.spacing * sizeof(int);
    blocks->types[peer] = shape.type;
}

// A communicator under trial, as the caller sees it.
typedef struct {
    MPI_Comm comm;
    int inter, rank, size, peers;
    int first, first_peer;  // the world ranks at which the two groups begin
} Party;

// Cuts the world after `cut` ranks: into two communicators, or one intercommunicator.
static inline Party cut_world(int cut, int inter) {
    int me, everyone;
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_size(MPI_COMM_WORLD, &everyone);
    Party party = {.inter = inter, .first = me < cut ? 0 : cut};
    MPI_Comm_split(MPI_COMM_WORLD, me < cut, me, &party.comm);
    MPI_Comm_rank(party.comm, &party.rank);
    MPI_Comm_size(party.comm, &party.size);
    party.peers = inter ? everyone - party.size : party.size;
    party.first_peer = inter ? cut - party.first : party.first;
    if (inter) {
        MPI_Comm local = party.comm;
        MPI_Intercomm_create(local, 0, MPI_COMM_WORLD, party.first_peer, 0, &party.comm);
        MPI_Comm_free(&local);
    }
    return party;
}

// The caller's part in a call with a root.
typedef struct {
    int argument, world_rank;
    int is_root, is_leaf;  // an intracommunicator's root is both
} Root;

static inline Root draw_root(Party party) {
    int pick = draw(1000), first_group = draw(2);
    int mine = !party.inter || first_group == (party.first == 0);
    int rank = pick % (mine ? party.size : party.peers);
    Root root = {rank, rank + (mine ? party.first : party.first_peer), mine && rank == party.rank,
                 !party.inter || !mine};
    if (party.inter && mine) root.argument = root.is_root ? MPI_ROOT : MPI_PROC_NULL;
    return root;
}
