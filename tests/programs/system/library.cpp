// ranks: 2
// The C++ library works: containers, streams, files, clocks, and code that holds try and throw.
#include <mpi.h>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "../check.h"

static const std::string file_prefix = "library-rank-";

static double sum_of_all(const std::vector<double> &values)
{
    if (values.empty()) throw std::invalid_argument("nothing to sum");
    double mine = std::accumulate(values.begin(), values.end(), 0.0), total;
    MPI_Allreduce(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return total;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    auto start = std::chrono::steady_clock::now();

    std::string name = file_prefix + std::to_string(rank);
    std::ofstream(name) << 1.5 << ' ' << rank << '\n';
    std::vector<double> values;
    std::ifstream file(name);
    for (double value; file >> value;) values.push_back(value);
    CHECK(std::remove(name.c_str()) == 0);

    try {
        CHECK(sum_of_all(values) == 4);
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        throw;
    }
    CHECK(std::chrono::steady_clock::now() > start);
    MPI_Finalize();
    if (rank == 0) std::cout << "ok" << std::endl;
}
