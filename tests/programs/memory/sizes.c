// ranks: 3
// Buffers and arrays that are too small for their calls.
#include "pairs.h"

// count_in_bytes: buffer-too-small 128 32 sizeof
PAIR(count_in_bytes) {
    int values[8] = {0}; // here
    MPI_Bcast(values, wrong ? sizeof values : 8, MPI_INT, 0, WORLD); // here
}

// address_of_pointer: buffer-too-small &values
PAIR(address_of_pointer) {
    double *values = calloc(6, sizeof *values); // here
    MPI_Bcast(wrong ? (void *)&values : values, 6, MPI_DOUBLE, 0, WORLD); // here
    free(values);
}

// one_share: buffer-too-small sendbuf all ranks
PAIR(one_share) {
    int *all = rank == 0 ? calloc(wrong ? 4 : 4 * size, sizeof *all) : NULL, mine[4]; // here
    MPI_Scatter(all, 4, MPI_INT, mine, 4, MPI_INT, 0, WORLD); // here
    free(all);
}

// into_its_neighbour: buffer-too-small recvbuf
PAIR(into_its_neighbour) {
    int out[30] = {0}, small[10], in[30];
    MPI_Alltoall(out, 10, MPI_INT, wrong ? small : in, 10, MPI_INT, WORLD); // here
}

// displacements: buffer-too-small displacements
PAIR(displacements) {
    int counts[] = {2, 2, 2}, starts[] = {0, 2, 4 + wrong}, mine[2] = {0}, all[6];
    MPI_Allgatherv(mine, 2, MPI_INT, all, counts, starts, MPI_INT, WORLD); // here
}

// Displacements may be differences of pointers, but then they lead to objects.
// displaced_in_bytes: buffer-too-small recvbuf displacements in elements
PAIR(displaced_in_bytes) {
    enum { EACH = 20000 };
    double *mine = calloc(EACH, sizeof *mine), *other = calloc(EACH, sizeof *other);
    double *all = calloc(2 * EACH, sizeof *all); // here
    int counts[] = {EACH, EACH, EACH}, starts[] = {0, wrong ? EACH * sizeof *all : EACH, other - all};
    MPI_Gatherv(mine, EACH, MPI_DOUBLE, all, counts, starts, MPI_DOUBLE, 0, WORLD); // here
    free(mine), free(other), free(all);
}

// far_index: buffer-too-small heap 400
PAIR(far_index) {
    int *values = calloc(100, sizeof *values); // here
    MPI_Datatype type;
    MPI_Type_create_indexed_block(2, 1, (int[]){0, wrong ? 10000000 : 99}, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(values, 1, type, 0, WORLD); // here
    MPI_Type_free(&type);
    free(values);
}

// short_literal: buffer-too-small literal 6
PAIR(short_literal) {
    char got[80];
    MPI_Sendrecv("hello", wrong ? 80 : 6, MPI_CHAR, 0, 0, got, 80, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE); // here
}

// from_alloca: buffer-too-small alloca
PAIR(from_alloca) {
    int *all = __builtin_alloca(wrong ? size : size * sizeof *all); // here
    MPI_Allgather(&rank, 1, MPI_INT, all, 1, MPI_INT, WORLD); // here
}

// few_counts: buffer-too-small recvcounts
PAIR(few_counts) {
    int two[] = {1, 1}, three[] = {1, 1, 1}, all[3] = {0}, mine;
    MPI_Reduce_scatter(all, &mine, wrong ? two : three, MPI_INT, MPI_SUM, WORLD); // here
}

// column: buffer-too-small strides
PAIR(column) {
    double matrix[4][5] = {{0}}; // here
    MPI_Datatype type;
    MPI_Type_vector(4 + wrong, 1, 5, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(&matrix[0][4], 1, type, 0, WORLD); // here
    MPI_Type_free(&type);
}

// one_status: buffer-too-small statuses
PAIR(one_status) {
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status one, both[2]; // here
    MPI_Waitall(2, requests, wrong ? &one : both); // here
}

// int_for_extent: buffer-too-small extent
PAIR(int_for_extent) {
    MPI_Aint lower, wide;
    int narrow; // here
    MPI_Type_get_extent(MPI_INT, &lower, wrong ? (MPI_Aint *)&narrow : &wide); // here
}

// large_window: buffer-too-small base
PAIR(large_window) {
    int cells[4]; // here
    MPI_Win window;
    MPI_Win_create(cells, wrong ? 4 * sizeof(long) : sizeof cells, 4, MPI_INFO_NULL, WORLD, &window); // here
    MPI_Win_free(&window);
}

// A datatype may lead from one variable to another, also from MPI_BOTTOM.
// across_variables: buffer-too-small `weights`
PAIR(across_variables) {
    int count = 0;
    double weights[2] = {0}; // here
    MPI_Aint at[2];
    MPI_Datatype type;
    MPI_Get_address(&count, &at[0]);
    MPI_Get_address(weights, &at[1]);
    MPI_Aint from_count[] = {0, at[1] - at[0]};
    for (int is_absolute = 0; is_absolute < 2; is_absolute++) {
        MPI_Datatype types[] = {MPI_INT, MPI_DOUBLE};
        MPI_Type_create_struct(2, (int[]){1, 2 + wrong}, is_absolute ? at : from_count, types, &type);
        MPI_Type_commit(&type);
        MPI_Bcast(is_absolute ? MPI_BOTTOM : &count, 1, type, 0, WORLD); // here
        MPI_Type_free(&type);
    }
}

// A datatype may reach from one array into another.
// two_arrays: buffer-too-small
PAIR(two_arrays) {
    double mine[2] = {0}, *xs = calloc(3, sizeof *xs);
    double *ys = calloc(3 - wrong, sizeof *ys); // here
    MPI_Datatype both, type;
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){0, (char *)ys - (char *)xs}, MPI_DOUBLE, &both);
    MPI_Type_create_resized(both, 0, sizeof *xs, &type);
    MPI_Type_commit(&type);
    MPI_Allgatherv(mine, 2, MPI_DOUBLE, xs, (int[]){1, 1, 1}, (int[]){0, 1, 2}, type, WORLD); // here
    MPI_Type_free(&both), MPI_Type_free(&type);
    free(xs), free(ys);
}
