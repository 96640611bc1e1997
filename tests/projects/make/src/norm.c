#include "norm.h"

#include <math.h>

double norm(double component, MPI_Comm comm)
{
    double square = component * component;
    MPI_Allreduce(MPI_IN_PLACE, &square, 1, MPI_DOUBLE, MPI_SUM, comm);
    return sqrt(square);
}
