// ranks: 3
// Linked with the allocator wrapped: the blocking collectives that the host carries out never call it.
#include <mpi.h>

#include "../../../programs/check.h"

static volatile int allocations;

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
void *__wrap_malloc(size_t size) { return allocations++, __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size) { return allocations++, __real_calloc(count, size); }
void *__wrap_realloc(void *old, size_t size) { return allocations++, __real_realloc(old, size); }

int main(int argc, char **argv) {
    int rank;
    double ones[3] = {1, 1, 1}, got[3];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(allocations > 0);
    for (int round = 0; round < 100; round++) {
        allocations = 0;
        MPI_Alltoall(ones, 1, MPI_DOUBLE, got, 1, MPI_DOUBLE, MPI_COMM_WORLD);
        MPI_Allreduce(ones, got, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        MPI_Allreduce(MPI_IN_PLACE, got, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
        // The first round sets up the datatype and the table of operations.
        CHECK(got[0] == 9 && got[2] == 3 && (round == 0 || allocations == 0));
    }
    MPI_Finalize();
    if (rank == 0) puts("ok");
    return 0;
}
