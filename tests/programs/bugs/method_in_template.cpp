// ranks: 2
// expect: deadlock
// A method blocks, and is reached through a lambda and the standard library.
#include <mpi.h>
#include <algorithm>
#include <vector>

struct Neighbour {
    int rank;

    int receive() const
    {
        int value;
        MPI_Recv(&value, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // here
        return value;
    }
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Neighbour neighbour{1 - rank};
    std::vector<int> values(2);
    std::generate(values.begin(), values.end(), [&] { return neighbour.receive(); });
    MPI_Finalize();
    return 0;
}
