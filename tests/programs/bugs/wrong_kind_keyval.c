// ranks: 1
// expect: keyval
// A keyval made for datatypes is used on a communicator.
#include <mpi.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int key, payload = 5;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, &payload); // here
    MPI_Finalize();
    return 0;
}
