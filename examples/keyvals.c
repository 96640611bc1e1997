// An attribute is a value that a communicator carries under a key. The key's
// callbacks say what becomes of it when the communicator is duplicated or freed.
// Step through it in the Registry tab.
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

static int rank;

// A duplicate is one generation younger than its parent.
static int next_generation(MPI_Comm parent, int key, void *extra, void *value,
                           void *copy, int *keep) {
    intptr_t generation = (intptr_t)value;
    if (rank == 0) printf("copy:   generation %d\n", (int)generation);
    *(void **)copy = (void *)(generation + 1);
    *keep = 1;
    return MPI_SUCCESS;
}

static int say_goodbye(MPI_Comm comm, int key, void *value, void *extra) {
    if (rank == 0) printf("delete: generation %d\n", (int)(intptr_t)value);
    return MPI_SUCCESS;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    int generation, secret;
    MPI_Comm_create_keyval(next_generation, say_goodbye, &generation, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN,
                           &secret, NULL);

    MPI_Comm parent, child;
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    MPI_Comm_set_attr(parent, generation, (void *)1);
    MPI_Comm_set_attr(parent, secret, (void *)42);
    MPI_Comm_dup(parent, &child);

    void *value;
    int found;
    MPI_Comm_get_attr(child, generation, &value, &found);
    if (rank == 0) printf("The child is generation %d\n", (int)(intptr_t)value);
    MPI_Comm_get_attr(child, secret, &value, &found);
    if (rank == 0) printf("It %s the secret\n", found ? "knows" : "was not told");

    // A freed key lives on until its last attribute is deleted.
    MPI_Comm_free_keyval(&generation);
    MPI_Comm_free_keyval(&secret);
    MPI_Comm_free(&child);
    MPI_Comm_free(&parent);

    MPI_Finalize();
    return 0;
}
