// ranks: 2
// What MPI_Finalize does with the attributes that are left, by row of docs/attributes.md.
#include "kinds.h"

static int while_mpi_works(object from, int key, void *value, void *extra) {
    int finalized, one = 1, sum;
    MPI_Finalized(&finalized);
    OK(MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    CHECK(!finalized && sum == 2);
    return log_delete(from, key, value, extra);
}

// A library that is first used during the clean-up still gets its own.
static int add_hook(object from, int key, void *value, void *extra) {
    K = &kinds[COMM];
    attach(MPI_COMM_SELF, 'h', NULL, while_mpi_works, NULL);
    return while_mpi_works(from, key, value, extra);
}

static void row_21_world_and_predefined_datatypes_follow_self(void) {
    attach(MPI_COMM_WORLD, 'v', NULL, add_hook, NULL);
    attach(MPI_COMM_WORLD, 'w', NULL, while_mpi_works, NULL);
    K = &kinds[TYPE];
    attach(MPI_INT, 't', NULL, while_mpi_works, NULL);
}

static void row_20_self_is_deleted_first_and_newest_first(void) {
    attach(MPI_COMM_SELF, 'a', NULL, while_mpi_works, NULL);
    attach(MPI_COMM_SELF, 'b', NULL, while_mpi_works, NULL);
}

static int first_refusal = MPI_ERR_INTERN, second_refusal = MPI_ERR_OTHER;

static void row_29_finalize_completes_and_returns_the_first_failure(void) {
    attach(MPI_COMM_SELF, 'c', NULL, while_mpi_works, &second_refusal);
    attach(MPI_COMM_SELF, 'd', NULL, while_mpi_works, &first_refusal);
}

static void row_30_other_objects_get_no_callbacks(void) {
    attach(K->make(), 'x', NULL, log_delete, NULL);
}

int main(int argc, char **argv) {
    int rank, finalized;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    RUN_ON(COMM, row_21_world_and_predefined_datatypes_follow_self);
    RUN_ON(COMM, row_20_self_is_deleted_first_and_newest_first);
    RUN_ON(COMM, row_29_finalize_completes_and_returns_the_first_failure);
    RUN_ON_ALL(row_30_other_objects_get_no_callbacks);

    CHECK(MPI_Finalize() == first_refusal);
    MPI_Finalized(&finalized);
    CHECK(finalized && logged("-d-c-b-a" "-w-v-h" "-t"));
    if (rank == 0) puts("ok");
    return 0;
}
