#include <mpi.h>

#define COMPONENT 3.0

// The length of the vector that has one component on each rank.
double norm(double component, MPI_Comm comm);
