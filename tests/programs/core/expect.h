// Checks of the code that an MPI call returns.
#ifndef EXPECT_H
#define EXPECT_H

#include <mpi.h>

#include "../check.h"

static inline int class_of(int code) {
    int error_class = -1;
    MPI_Error_class(code, &error_class);
    return error_class;
}

#define OK(call) CHECK((call) == MPI_SUCCESS)
#define FAILS(error_class, call) CHECK(class_of(call) == (error_class))

#endif
