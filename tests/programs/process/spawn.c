// ranks: 2
// Ranks spawn their own program, whose ranks spawn it again, and all meet in one communicator.
#include <string.h>

#include "../core/expect.h"

static int attribute(int keyval)
{
    int *value, found;
    OK(MPI_Comm_get_attr(MPI_COMM_WORLD, keyval, &value, &found));
    CHECK(found);
    return *value;
}

// The sum of all ranks' numbers in both groups, of which `high` comes second.
static int merged_sum(MPI_Comm inter, int high, int expected_rank)
{
    MPI_Comm all;
    int rank, sum;
    OK(MPI_Intercomm_merge(inter, high, &all));
    OK(MPI_Comm_rank(all, &rank));
    CHECK(rank == expected_rank);
    OK(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, all));
    OK(MPI_Comm_free(&all));
    return sum;
}

static void be_child(char **argv, MPI_Comm parent, int rank, int size)
{
    if (strcmp(argv[1], "grandchild") == 0) {
        CHECK(size == 1 && !argv[2]);
        OK(MPI_Send(argv[1], 11, MPI_CHAR, 0, 0, parent));
    } else {
        CHECK(size == 3 && attribute(MPI_APPNUM) == (rank > 0));
        CHECK(strcmp(argv[1], rank == 0 ? "first" : "two words") == 0);
        CHECK(merged_sum(parent, 1, 2 + rank) == 10);
        MPI_Comm below;
        char word[11];
        OK(MPI_Comm_spawn(argv[0], (char *[]){"grandchild", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &below, MPI_ERRCODES_IGNORE));
        OK(MPI_Recv(word, 11, MPI_CHAR, MPI_ANY_SOURCE, 0, below, MPI_STATUS_IGNORE));
        CHECK(strcmp(word, "grandchild") == 0);
        OK(MPI_Comm_disconnect(&below));
    }
    OK(MPI_Comm_disconnect(&parent));
    OK(MPI_Comm_get_parent(&parent));
    CHECK(parent == MPI_COMM_NULL);
}

static void be_parent(char *program, int rank)
{
    MPI_Comm children;
    int codes[3] = {-1, -1, -1}, size;
    CHECK(attribute(MPI_UNIVERSE_SIZE) > 2);
    OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    FAILS(MPI_ERR_SPAWN, MPI_Comm_spawn("absent", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, codes));
    CHECK(children == MPI_COMM_NULL && class_of(codes[1]) == MPI_ERR_SPAWN);
    FAILS(MPI_ERR_SPAWN, MPI_Comm_spawn(program, MPI_ARGV_NULL, 1 << 30, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE));

    char **arguments[] = {(char *[]){"first", NULL}, (char *[]){"two words", NULL}};
    OK(MPI_Comm_spawn_multiple(2, (char *[]){program, program}, arguments, (int[]){1, 2},
                               (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 1, MPI_COMM_WORLD, &children, codes));
    OK(MPI_Comm_remote_size(children, &size));
    CHECK(size == 3 && codes[0] == MPI_SUCCESS && codes[2] == MPI_SUCCESS);
    CHECK(merged_sum(children, 0, rank) == 10);
    OK(MPI_Comm_disconnect(&children));
    if (rank == 0) puts("ok");
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    int rank, size;
    OK(MPI_Init(&argc, &argv));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    OK(MPI_Comm_size(MPI_COMM_WORLD, &size));
    OK(MPI_Comm_get_parent(&parent));
    if (parent == MPI_COMM_NULL) be_parent(argv[0], rank);
    else be_child(argv, parent, rank, size);
    OK(MPI_Finalize());
}
