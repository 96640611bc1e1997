// The C side of attributes.f90.
#include <mpi.h>

static int target;

static void *attribute(MPI_Fint *comm, MPI_Fint *key) {
    void *value;
    int found;
    MPI_Comm_get_attr(MPI_Comm_f2c(*comm), *key, &value, &found);
    if (!found) MPI_Abort(MPI_COMM_WORLD, 1);
    return value;
}

MPI_Aint c_sets_pointer_(MPI_Fint *comm, MPI_Fint *key) {
    MPI_Comm_set_attr(MPI_Comm_f2c(*comm), *key, &target);
    return (MPI_Aint)&target;
}

int c_reads_own_pointer_(MPI_Fint *comm, MPI_Fint *key) { return attribute(comm, key) == &target; }

int c_reads_int_(MPI_Fint *comm, MPI_Fint *key) { return *(int *)attribute(comm, key); }

int c_reads_aint_(MPI_Fint *comm, MPI_Fint *key) { return *(MPI_Aint *)attribute(comm, key); }

void c_duplicates_(MPI_Fint *comm, MPI_Fint *copy) {
    MPI_Comm duplicate;
    MPI_Comm_dup(MPI_Comm_f2c(*comm), &duplicate);
    *copy = MPI_Comm_c2f(duplicate);
}

void c_frees_(MPI_Fint *comm) {
    MPI_Comm freed = MPI_Comm_f2c(*comm);
    MPI_Comm_free(&freed);
    *comm = MPI_Comm_c2f(freed);
}

int c_is_ignore_(MPI_Fint *status) { return status == MPI_F_STATUS_IGNORE; }
