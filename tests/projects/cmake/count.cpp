// Succeeds if the job has as many ranks as its argument says.
#include <mpi.h>

#include <cstdlib>

extern "C" int census(MPI_Comm comm);

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int count = census(MPI_COMM_WORLD);
    MPI_Finalize();
    return count == std::atoi(argv[1]) ? EXIT_SUCCESS : EXIT_FAILURE;
}
