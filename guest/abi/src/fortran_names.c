// What every Fortran binding needs. They are C because Rust has no weak symbols.
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

// Gives bind_NAME every name by which compilers link it, and the PMPI_ twins. The names are weak,
// so that a profiling library can replace them.
#define ALIAS(name, target) extern __typeof__(target) name __attribute__((weak, alias(#target)));
#define SPELLINGS(UPPER, lower, target) \
    ALIAS(UPPER, target) ALIAS(lower, target) ALIAS(lower##_, target) ALIAS(lower##__, target)
#define EXPORT(UPPER, lower) \
    SPELLINGS(UPPER, lower, bind_##lower) SPELLINGS(P##UPPER, p##lower, bind_##lower)
#define EXPORT_F08(lower) ALIAS(lower##_, bind_##lower) ALIAS(p##lower##_, bind_##lower)

// A handle is the same number in both languages, but C makes it as large as a pointer.
#define HANDLE(type, variable) ((type)(uintptr_t)*(unsigned *)(variable))

static bool has_results(int code) { return code == MPI_SUCCESS || code == MPI_ERR_IN_STATUS; }

