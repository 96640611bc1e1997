// MPI_Comm_split arranges the ranks in rows and columns. Each row and column is
// a communicator, with its own ranks from 0 and its own collectives.
#include <mpi.h>
#include <stdio.h>

enum { COLUMNS = 3 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    // Ranks that give the same colour end up together.
    MPI_Comm row, column;
    MPI_Comm_split(MPI_COMM_WORLD, rank / COLUMNS, rank, &row);
    MPI_Comm_split(MPI_COMM_WORLD, rank % COLUMNS, rank, &column);

    int row_sum, column_sum;
    MPI_Allreduce(&rank, &row_sum, 1, MPI_INT, MPI_SUM, row);
    MPI_Allreduce(&rank, &column_sum, 1, MPI_INT, MPI_SUM, column);
    printf("Rank %d: its row adds up to %d, its column to %d\n", rank, row_sum,
           column_sum);

    MPI_Comm_free(&row);
    MPI_Comm_free(&column);
    MPI_Finalize();
    return 0;
}
