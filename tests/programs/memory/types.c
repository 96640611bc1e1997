// ranks: 2
// Buffers whose types are not their datatypes', beside the ordinary ways of mixing types.
#include "pairs.h"

// long_as_int: buffer-type long MPI_INT
PAIR(long_as_int) {
    size_t count = 5; // here
    MPI_Bcast(&count, 1, MPI_LONG_LONG, 0, WORLD);
    MPI_Bcast(&count, sizeof count, MPI_BYTE, 0, WORLD);
    MPI_Bcast(&count, 1, wrong ? MPI_INT : MPI_UINT64_T, 0, WORLD); // here
}

static void *allocate(size_t bytes) {
    void *block = calloc(1, bytes);
    CHECK(block);
    return block;
}

static void share(void *buffer, int count, MPI_Datatype type) {
    MPI_Bcast(buffer, count, type, 0, WORLD);
}

// through_wrappers: buffer-type double MPI_FLOAT
PAIR(through_wrappers) {
    double *values = allocate(size * sizeof *values);
    MPI_Allreduce(MPI_IN_PLACE, values, size, wrong ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, WORLD); // here
    free(values);
}

struct particle {
    double position[3];
    int id;
    float mass;
    long tag;
};

static MPI_Datatype particle_type(MPI_Datatype mass, bool resized) {
    MPI_Aint at[] = {0, offsetof(struct particle, id), offsetof(struct particle, mass)};
    MPI_Datatype plain, type;
    MPI_Type_create_struct(3, (int[]){3, 1, 1}, at, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT, mass}, &plain);
    if (resized) MPI_Type_create_resized(plain, 0, sizeof(struct particle), &type);
    else MPI_Type_dup(plain, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&plain);
    return type;
}

// one_member: buffer-type `mass` particle MPI_INT
PAIR(one_member) {
    struct particle one = {0}; // here
    MPI_Datatype type = particle_type(wrong ? MPI_INT : MPI_FLOAT, true);
    MPI_Bcast(&one, 1, type, 0, WORLD); // here
    MPI_Type_free(&type);
}

// short_extent: buffer-type extent 40 32 MPI_Type_create_resized
PAIR(short_extent) {
    struct particle *many = calloc(5, sizeof *many); // here
    MPI_Datatype type = particle_type(MPI_FLOAT, !wrong);
    MPI_Bcast(many, 5, type, 0, WORLD); // here
    MPI_Type_free(&type);
    free(many);
}

// row_pointers: buffer-type pointer rows
PAIR(row_pointers) {
    double cells[4] = {0}, *rows[] = {cells, cells + 1, cells + 2, cells + 3}; // here
    MPI_Bcast(wrong ? (void *)rows : rows[0], 4, MPI_DOUBLE, 0, MPI_COMM_SELF); // here
}

// address_of_a_string: buffer-type pointer &word
PAIR(address_of_a_string) {
    char letters[] = "four", *word = letters; // here
    MPI_Bcast(&word, sizeof word, MPI_CHAR, 0, MPI_COMM_SELF);
    MPI_Bcast(wrong ? (void *)&word : word, 5, MPI_CHAR, 0, MPI_COMM_SELF); // here
}

// wrong_pair: buffer-type `value` MPI_FLOAT
PAIR(wrong_pair) {
    static struct { double value; int owner; } best; // here
    MPI_Allreduce(MPI_IN_PLACE, &best, 1, wrong ? MPI_FLOAT_INT : MPI_DOUBLE_INT, MPI_MAXLOC, WORLD); // here
}

// whole_array: buffer-type float
PAIR(whole_array) {
    float table[2][3] = {{0}}; // here
    MPI_Bcast(&table, 6, wrong ? MPI_UNSIGNED : MPI_FLOAT, 0, WORLD); // here
}

// after_pools: buffer-type short
PAIR(after_pools) {
    // Rows and their pointers in one block.
    double **rows = calloc(8, sizeof *rows);
    rows[0] = (double *)(rows + 2);
    share(rows[0], 6, MPI_DOUBLE);
    // A workspace that is carved up, and one that is used again.
    double *work = calloc(8, sizeof *work), *again = calloc(8, sizeof *again);
    int *indices = (int *)(work + 4);
    share(indices, 8, MPI_INT);
    for (int i = 0; i < 4; i++) ((int *)again)[i] = i;
    share(again, 4, MPI_INT);
    // Bytes, unions, packed data, and a header with its data.
    _Alignas(8) char pool[32] = {0};
    union { float real; int bits; } either = {0};
    struct message { int length; double data[]; } *message = calloc(1, 24);
    share(pool, 4, MPI_DOUBLE);
    share(&either, 1, MPI_INT);
    share(message->data, 2, MPI_DOUBLE);
    share(work, 64, MPI_PACKED);
    // Addresses, as a dynamic window needs them.
    share(&indices, 1, MPI_AINT);
    free(rows), free(work), free(again), free(message);

    short few[2] = {0}; // here
    MPI_Bcast(few, 1, wrong ? MPI_INT : MPI_SHORT, 0, WORLD); // here
}

// Structures may lie within others at any depth, and after a header.
// nested_extent: buffer-type extent 160 32
PAIR(nested_extent) {
    struct edge { struct particle from, to; };
    struct { long count; struct particle items[]; } *list = calloc(1, sizeof *list + 4 * sizeof(struct particle));
    struct corner { struct edge edges[2]; } *corners = calloc(3, sizeof *corners); // here
    MPI_Datatype whole = particle_type(MPI_FLOAT, true), type = particle_type(MPI_FLOAT, !wrong);
    MPI_Bcast(list->items, 4, whole, 0, WORLD);
    MPI_Bcast(corners, 12, type, 0, WORLD); // here
    MPI_Type_free(&type), MPI_Type_free(&whole);
    free(list), free(corners);
}
