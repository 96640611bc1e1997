// ranks: 2
// expect: leak
// One object of each kind is never freed.
#include <mpi.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm copy;
    MPI_Group group;
    MPI_Datatype pair;
    MPI_Win window;
    int key, *cell;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy); // here
    MPI_Comm_group(MPI_COMM_WORLD, &group); // here
    MPI_Type_contiguous(2, MPI_INT, &pair); // here
    MPI_Win_allocate(4, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window); // here
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL); // here
    MPI_Finalize();
    return 0;
}
