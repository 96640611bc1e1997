// ranks: 2
// expect: mismatch
// The two sides describe the same records with their fields in different orders.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    struct { int id, count; float mass; } records[3] = {{0}};
    int lengths[] = {1, 1, 1};
    MPI_Aint offsets[] = {0, 4, 8};
    MPI_Datatype sent[] = {MPI_INT, MPI_INT, MPI_FLOAT}, expected[] = {MPI_INT, MPI_FLOAT, MPI_INT};
    MPI_Datatype record;
    MPI_Type_create_struct(3, lengths, offsets, rank == 0 ? sent : expected, &record);
    MPI_Type_commit(&record);
    if (rank == 0)
        MPI_Send(records, 3, record, 1, 0, MPI_COMM_WORLD); // here
    else
        MPI_Recv(records, 3, record, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // here
    MPI_Type_free(&record);
    MPI_Finalize();
    return 0;
}
