// ranks: 4
// A library keeps a private communicator as an attribute, so its messages never meet the caller's.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

// The library. It has no "init" or "cleanup" call: the attribute's callbacks do that work.

struct cache {
    MPI_Comm private_comm;
    int users; // The communicators that share this cache.
};

static int cache_key = MPI_KEYVAL_INVALID;

static void say(MPI_Comm comm, const char *what, const struct cache *cache) {
    int rank;
    MPI_Comm_rank(comm, &rank);
    if (rank == 0) printf("  %s (users: %d)\n", what, cache->users);
}

// Runs in MPI_Comm_dup. The duplicate has the same ranks, so it can share the cache.
static int on_copy(MPI_Comm comm, int key, void *extra, void *value, void *copy, int *keep) {
    struct cache *cache = value;
    cache->users++;
    say(comm, "copy callback: the duplicate shares the private communicator", cache);
    *(struct cache **)copy = cache;
    *keep = 1;
    return MPI_SUCCESS;
}

// Runs in MPI_Comm_free.
static int on_delete(MPI_Comm comm, int key, void *value, void *extra) {
    struct cache *cache = value;
    if (--cache->users > 0) {
        say(comm, "delete callback: the private communicator is still needed", cache);
        return MPI_SUCCESS;
    }
    say(comm, "delete callback: freeing the private communicator", cache);
    MPI_Comm_free(&cache->private_comm);
    free(cache);
    return MPI_SUCCESS;
}

// MPI_Finalize deletes the attributes of MPI_COMM_SELF first, which makes this an exit hook.
static int at_finalize(MPI_Comm comm, int key, void *value, void *extra) {
    return MPI_Comm_free_keyval(&cache_key);
}

static MPI_Comm private_comm_of(MPI_Comm comm) {
    if (cache_key == MPI_KEYVAL_INVALID) {
        int hook;
        MPI_Comm_create_keyval(on_copy, on_delete, &cache_key, NULL);
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &hook, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, hook, NULL);
        MPI_Comm_free_keyval(&hook); // The key lives on while it is attached.
    }
    struct cache *cache;
    int found;
    MPI_Comm_get_attr(comm, cache_key, &cache, &found);
    if (!found) {
        cache = malloc(sizeof *cache);
        cache->users = 1;
        MPI_Comm_dup(comm, &cache->private_comm);
        MPI_Comm_set_attr(comm, cache_key, cache);
    }
    say(comm, found ? "found the private communicator" : "made a private communicator", cache);
    return cache->private_comm;
}

// Integrates f from 0 to 1. Each rank takes every size-th strip.
static double integrate(double (*f)(double), MPI_Comm comm) {
    const int strips = 100000;
    MPI_Comm ours = private_comm_of(comm);
    int rank, size;
    MPI_Comm_rank(ours, &rank);
    MPI_Comm_size(ours, &size);
    double part = 0, whole;
    for (int i = rank; i < strips; i += size) part += f((i + 0.5) / strips) / strips;
    MPI_Allreduce(&part, &whole, 1, MPI_DOUBLE, MPI_SUM, ours);
    return whole;
}

// The application. It knows nothing of the cache.

static double for_pi(double x) { return 4 / (1 + x * x); }
static double for_ln2(double x) { return 1 / (1 + x); }

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    MPI_Comm first, second;
    MPI_Comm_dup(MPI_COMM_WORLD, &first);
    if (rank == 0) puts("first call to the library");
    double pi = integrate(for_pi, first);

    if (rank == 0) puts("MPI_Comm_dup, and a call on the duplicate");
    MPI_Comm_dup(first, &second);
    double ln2 = integrate(for_ln2, second);

    if (rank == 0) puts("MPI_Comm_free, twice");
    MPI_Comm_free(&first);
    MPI_Comm_free(&second);

    if (rank == 0) printf("%d ranks computed pi = %.8f and ln 2 = %.8f\n", size, pi, ln2);
    MPI_Finalize();
    return 0;
}
