// ranks: 2
// Overruns, and objects that are used after their end.
#include <malloc.h>
#include <setjmp.h>

#include "pairs.h"

// heap_overrun: overrun write heap 40
PAIR(heap_overrun) {
    int *counts = malloc(10 * sizeof *counts); // here
    for (int i = 0; i < 10 + wrong; i++) counts[i] = i; // here
    sink = counts[3];
    free(counts);
}

// heap_underrun: overrun read before
PAIR(heap_underrun) {
    int n = 100000 * size;
    double *row = calloc(n, sizeof *row), sum = 0; // here
    for (int i = !wrong; i < n; i++) sum += row[i - 1]; // here
    sink = sum;
    free(row);
}

// stack_index: overrun stack `sums`
PAIR(stack_index) {
    int sums[4]; // here
    for (int i = 0; i < 4 + wrong; i++) sums[i] = i + rank; // here
    sink = sums[1];
}

static void fill(int *values, int count) {
    for (int i = 0; i < count; i++) values[i] = i;
}

// stack_through_pointer: overrun stack `few`
PAIR(stack_through_pointer) {
    int few[3]; // here
    fill(few, 3 + wrong);
    sink = few[0];
}

// variable_length: overrun stack `each`
PAIR(variable_length) {
    for (int round = 0; round < 3; round++) {
        long each[size + round]; // here
        for (int i = 0; i < size + round + wrong; i++) each[i] = i; // here
        sink = each[rank];
    }
}

// global_overrun: overrun global `grid`
static float grid[8][8]; // here
PAIR(global_overrun) {
    for (int i = 0; i < 8; i++) grid[7 + wrong][i] = i; // here
    sink = grid[rank][rank];
}

// string_copy: overrun write heap
PAIR(string_copy) {
    const char *volatile name = "result.txt";
    char *copy = malloc(strlen(name) + !wrong); // here
    strcpy(copy, name); // here
    sink = copy[0];
    free(copy);
}

// formatted: overrun `label`
PAIR(formatted) {
    char label[8]; // here
    sprintf(label, wrong ? "the rank %d" : "rank %d", rank); // here
    sink = label[5];
}

// after_free: use-after-free read
PAIR(after_free) {
    int *block = calloc(4, sizeof *block); // here
    if (!wrong) sink = block[1];
    free(block); // here
    if (wrong) sink = block[1]; // here
}

// after_realloc: use-after-free write
PAIR(after_realloc) {
    int *old = calloc(4, sizeof *old);
    int *grown = realloc(old, 8 * sizeof *old); // here
    (wrong ? old : grown)[2] = 5; // here
    CHECK(grown[3] == 0);
    free(grown);
}

// after_free_mem: use-after-free
PAIR(after_free_mem) {
    int *block;
    MPI_Alloc_mem(8, MPI_INFO_NULL, &block); // here
    block[1] = 0;
    MPI_Free_mem(block); // here
    if (wrong) block[1] = 1; // here
}

// freed_twice: double-free
PAIR(freed_twice) {
    char *block = malloc(16); // here
    free(block); // here
    if (!wrong) block = NULL;
    free(block); // here
}

// freed_inside: invalid-free byte 4
PAIR(freed_inside) {
    int *block = malloc(16);
    free(block + wrong); // here
}

// after_return: use-after-return `neighbours`
static int *neighbours_of(int of, int *lasting) {
    int neighbours[2] = {of - 1, of + 1}, *result = lasting ? lasting : neighbours; // here
    memmove(result, neighbours, sizeof neighbours);
    return result;
}
PAIR(after_return) {
    int mine[2], *found = neighbours_of(rank, wrong ? NULL : mine);
    sink = found[rank]; // here
}

static jmp_buf landing;

static void jump(int depth) {
    int trail[4];
    fill(trail, 4);
    if (depth == 0) longjmp(landing, 1);
    jump(depth - 1);
    sink = trail[depth % 4];
}

static void jump_often(void) {
    for (volatile int round = 0; round < 20; round++)
        if (!setjmp(landing)) jump(round);
}

// after_jumps: overrun `kept`
PAIR(after_jumps) {
    int kept[4]; // here
    jump_often();
    fill(kept, 4 + wrong);
    sink = kept[rank];
}

// past_the_usable_size: overrun write heap 13
PAIR(past_the_usable_size) {
    char *bytes = malloc(13); // here
    memset(bytes, 1, malloc_usable_size(bytes) + wrong); // here
    sink = bytes[rank];
    free(bytes);
}

// atomic_addition: overrun write heap 16
PAIR(atomic_addition) {
    int *counts = calloc(4, sizeof *counts), expected = 0; // here
    __atomic_compare_exchange_n(&counts[rank], &expected, 1, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&counts[size + 1 + wrong], 1, __ATOMIC_SEQ_CST); // here
    free(counts);
}

// A comparison ends with the shorter string, and a length may be a difference of addresses.
// global_members: overrun write `options`
static struct { char method[4]; int first, last; } options = {"cg", 1, 2}; // here
static char mode[4] = "cg";
PAIR(global_members) {
    if (size > 100) strcpy(mode, "mg");
    CHECK(strcmp(mode, "jacobi") != 0 && strncmp(mode, "jacobi", 6) != 0);
    memset(&options.first, 0, (char *)&options.last - (char *)&options.first);
    memset(&options.last, 0, (size - 1 + wrong) * sizeof options.last); // here
    sink = options.first;
}
