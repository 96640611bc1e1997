// Each rank owns one range of keys. An all-to-all exchange sends every key to its
// owner, who sorts what it gets. The traffic matrix shows everyone talk to everyone.
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

constexpr int keys_per_rank = 1000, key_range = 10000;

static std::vector<int> offsets_of(const std::vector<int> &counts) {
    std::vector<int> offsets(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
    return offsets;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    std::mt19937 random(rank);
    std::vector<int> keys(keys_per_rank);
    for (int &key : keys) key = random() % key_range;
    std::sort(keys.begin(), keys.end());

    // First each rank learns how many keys to expect from each other.
    std::vector<int> giving(size), getting(size);
    for (int key : keys) giving[key * size / key_range]++;
    MPI_Alltoall(giving.data(), 1, MPI_INT, getting.data(), 1, MPI_INT,
                 MPI_COMM_WORLD);

    std::vector<int> mine(std::accumulate(getting.begin(), getting.end(), 0));
    MPI_Alltoallv(keys.data(), giving.data(), offsets_of(giving).data(), MPI_INT,
                  mine.data(), getting.data(), offsets_of(getting).data(), MPI_INT,
                  MPI_COMM_WORLD);
    std::sort(mine.begin(), mine.end());

    int count = mine.size(), total;
    if (count > 0)
        std::printf("Rank %d has %d keys, from %d to %d\n", rank, count,
                    mine.front(), mine.back());
    MPI_Reduce(&count, &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) std::printf("Sorted %d keys\n", total);

    MPI_Finalize();
    return 0;
}
