// ranks: 2
// C++'s threads, with exceptions in flight while other threads run.
#include <mpi.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "../check.h"

static std::atomic<int> unwound, ended;

struct Yielding {
    ~Yielding()
    {
        std::this_thread::yield();
        unwound += std::uncaught_exceptions();
    }
};

struct Local {
    std::string name = "fresh";
    ~Local() { ended++; }
};
static thread_local Local local;

static int fail(int id)
{
    CHECK(local.name == "fresh");
    local.name = std::to_string(id);
    try {
        Yielding outer, inner;
        throw std::runtime_error(local.name);
    } catch (const std::exception &caught) {
        std::this_thread::sleep_for(std::chrono::microseconds(100));
        CHECK(caught.what() == local.name);
        throw;
    }
}

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::vector<std::future<int>> futures;
    for (int id = 0; id < 4; id++) futures.push_back(std::async(std::launch::async, fail, id));
    for (int id = 0; id < 4; id++) {
        try {
            CHECK(!futures[id].get());
        } catch (const std::runtime_error &caught) {
            CHECK(caught.what() == std::to_string(id));
        }
    }
    CHECK(unwound == 8);

    std::mutex mutex;
    std::condition_variable changed;
    int sum = 0;
    std::thread reducer([&] {
        std::lock_guard<std::mutex> lock(mutex);
        CHECK(local.name == "fresh");
        int one = 1;
        MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        changed.notify_one();
    });
    std::unique_lock<std::mutex> lock(mutex);
    changed.wait(lock, [&] { return sum != 0; });
    lock.unlock();
    reducer.join();
    while (ended < 5) {}
    CHECK(sum == 2);
    MPI_Finalize();
    if (rank == 0) puts("ok");
}
