// ranks: 3
// Every form of reading and writing a file puts the right data at the right place.
#include <mpi.h>
#include <stdlib.h>

#include "../core/expect.h"

enum { RANKS = 3, BLOCK = 2 };

static int rank, stamp;
static int out[BLOCK], in[BLOCK];
static MPI_Offset mine;
static MPI_File file;
static MPI_Status status;
static MPI_Request request;

static void settle(void)
{
    OK(MPI_File_sync(file));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
}

static int counted(void)
{
    int count;
    MPI_Get_count(&status, MPI_INT, &count);
    MPI_Status_set_elements(&status, MPI_INT, 99);
    return count;
}

/* Where an access finds its place in the file. */
enum place { EXPLICIT, INDIVIDUAL, SHARED, ORDERED };

static void rewind_pointers(void)
{
    OK(MPI_File_seek(file, mine, MPI_SEEK_SET));
    OK(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
}

static void check_access(enum place place)
{
    MPI_Offset individual, shared;
    CHECK(counted() == BLOCK);
    settle();
    OK(MPI_File_get_position(file, &individual));
    OK(MPI_File_get_position_shared(file, &shared));
    CHECK(individual == mine + (place == INDIVIDUAL ? BLOCK : 0));
    CHECK(shared == (place >= SHARED ? RANKS * BLOCK : 0));
}

static void before_write(void)
{
    stamp += 100;
    for (int i = 0; i < BLOCK; i++) out[i] = stamp + BLOCK * rank + i;
    rewind_pointers();
}

/* Through the shared pointer, blocks come in any order, but each exactly once. */
static void check_block(enum place place, const int *block)
{
    int owner = (block[0] - stamp) / BLOCK, seen = 1 << owner;
    CHECK(block[1] == block[0] + 1 && (place == SHARED || block[0] == out[0]));
    MPI_Allreduce(MPI_IN_PLACE, &seen, 1, MPI_INT, MPI_BOR, MPI_COMM_WORLD);
    CHECK(seen == (1 << RANKS) - 1);
}

static void after_write(enum place place)
{
    check_access(place);
    MPI_File_read_at(file, mine, in, BLOCK, MPI_INT, MPI_STATUS_IGNORE);
    check_block(place, in);
    in[0] = in[1] = -1;
    rewind_pointers();
}

#define ROUND_TRIP(place, write, read) \
    do { \
        before_write(); \
        write; \
        after_write(place); \
        read; \
        check_access(place); \
        check_block(place, in); \
    } while (0)

#define OUT out, BLOCK, MPI_INT
#define IN in, BLOCK, MPI_INT
#define BLOCKING(call, ...) OK(call(file, __VA_ARGS__, &status))
#define STARTED(call, ...) \
    OK(call(file, __VA_ARGS__, &request)); \
    OK(MPI_Wait(&request, &status))
#define SPLIT(begin, end, buffer, ...) \
    OK(begin(file, __VA_ARGS__)); \
    OK(end(file, buffer, &status))

static void explicit_offsets(void)
{
    ROUND_TRIP(EXPLICIT, BLOCKING(MPI_File_write_at, mine, OUT),
               BLOCKING(MPI_File_read_at, mine, IN));
    ROUND_TRIP(EXPLICIT, BLOCKING(MPI_File_write_at_c, mine, OUT),
               BLOCKING(MPI_File_read_at_c, mine, IN));
    ROUND_TRIP(EXPLICIT, BLOCKING(MPI_File_write_at_all, mine, OUT),
               BLOCKING(MPI_File_read_at_all, mine, IN));
    ROUND_TRIP(EXPLICIT, BLOCKING(MPI_File_write_at_all_c, mine, OUT),
               BLOCKING(MPI_File_read_at_all_c, mine, IN));
    ROUND_TRIP(EXPLICIT, STARTED(MPI_File_iwrite_at, mine, OUT),
               STARTED(MPI_File_iread_at, mine, IN));
    ROUND_TRIP(EXPLICIT, STARTED(MPI_File_iwrite_at_c, mine, OUT),
               STARTED(MPI_File_iread_at_c, mine, IN));
    ROUND_TRIP(EXPLICIT, STARTED(MPI_File_iwrite_at_all, mine, OUT),
               STARTED(MPI_File_iread_at_all, mine, IN));
    ROUND_TRIP(EXPLICIT, STARTED(MPI_File_iwrite_at_all_c, mine, OUT),
               STARTED(MPI_File_iread_at_all_c, mine, IN));
    ROUND_TRIP(EXPLICIT,
               SPLIT(MPI_File_write_at_all_begin, MPI_File_write_at_all_end, out, mine, OUT),
               SPLIT(MPI_File_read_at_all_begin, MPI_File_read_at_all_end, in, mine, IN));
    ROUND_TRIP(EXPLICIT,
               SPLIT(MPI_File_write_at_all_begin_c, MPI_File_write_at_all_end, out, mine, OUT),
               SPLIT(MPI_File_read_at_all_begin_c, MPI_File_read_at_all_end, in, mine, IN));
}

static void individual_pointers(void)
{
    ROUND_TRIP(INDIVIDUAL, BLOCKING(MPI_File_write, OUT), BLOCKING(MPI_File_read, IN));
    ROUND_TRIP(INDIVIDUAL, BLOCKING(MPI_File_write_c, OUT), BLOCKING(MPI_File_read_c, IN));
    ROUND_TRIP(INDIVIDUAL, BLOCKING(MPI_File_write_all, OUT), BLOCKING(MPI_File_read_all, IN));
    ROUND_TRIP(INDIVIDUAL, BLOCKING(MPI_File_write_all_c, OUT), BLOCKING(MPI_File_read_all_c, IN));
    ROUND_TRIP(INDIVIDUAL, STARTED(MPI_File_iwrite, OUT), STARTED(MPI_File_iread, IN));
    ROUND_TRIP(INDIVIDUAL, STARTED(MPI_File_iwrite_c, OUT), STARTED(MPI_File_iread_c, IN));
    ROUND_TRIP(INDIVIDUAL, STARTED(MPI_File_iwrite_all, OUT), STARTED(MPI_File_iread_all, IN));
    ROUND_TRIP(INDIVIDUAL, STARTED(MPI_File_iwrite_all_c, OUT), STARTED(MPI_File_iread_all_c, IN));
    ROUND_TRIP(INDIVIDUAL, SPLIT(MPI_File_write_all_begin, MPI_File_write_all_end, out, OUT),
               SPLIT(MPI_File_read_all_begin, MPI_File_read_all_end, in, IN));
    ROUND_TRIP(INDIVIDUAL, SPLIT(MPI_File_write_all_begin_c, MPI_File_write_all_end, out, OUT),
               SPLIT(MPI_File_read_all_begin_c, MPI_File_read_all_end, in, IN));
}

static void shared_pointer(void)
{
    ROUND_TRIP(SHARED, BLOCKING(MPI_File_write_shared, OUT), BLOCKING(MPI_File_read_shared, IN));
    ROUND_TRIP(SHARED, BLOCKING(MPI_File_write_shared_c, OUT),
               BLOCKING(MPI_File_read_shared_c, IN));
    ROUND_TRIP(SHARED, STARTED(MPI_File_iwrite_shared, OUT), STARTED(MPI_File_iread_shared, IN));
    ROUND_TRIP(SHARED, STARTED(MPI_File_iwrite_shared_c, OUT),
               STARTED(MPI_File_iread_shared_c, IN));
    ROUND_TRIP(ORDERED, BLOCKING(MPI_File_write_ordered, OUT), BLOCKING(MPI_File_read_ordered, IN));
    ROUND_TRIP(ORDERED, BLOCKING(MPI_File_write_ordered_c, OUT),
               BLOCKING(MPI_File_read_ordered_c, IN));
    ROUND_TRIP(ORDERED, SPLIT(MPI_File_write_ordered_begin, MPI_File_write_ordered_end, out, OUT),
               SPLIT(MPI_File_read_ordered_begin, MPI_File_read_ordered_end, in, IN));
    ROUND_TRIP(ORDERED, SPLIT(MPI_File_write_ordered_begin_c, MPI_File_write_ordered_end, out, OUT),
               SPLIT(MPI_File_read_ordered_begin_c, MPI_File_read_ordered_end, in, IN));
}

/* Gives each rank every third run of `run` ints, after a header of one int. */
static void interleave(int run)
{
    MPI_Datatype block, tile;
    MPI_Type_contiguous(run, MPI_INT, &block);
    MPI_Type_create_resized(block, 0, RANKS * run * sizeof(int), &tile);
    MPI_Type_commit(&tile);
    OK(MPI_File_set_view(file, (1 + rank * run) * sizeof(int), MPI_INT, tile, "native",
                         MPI_INFO_NULL));
    MPI_Type_free(&block);
    MPI_Type_free(&tile);
}

static void interleaved_views_with_scattered_memory(int run, int runs)
{
    int count = run * runs, *values = calloc(RANKS * count + 1, sizeof(int));
    MPI_Datatype alternate;
    MPI_Offset position;
    MPI_Type_vector(count, 1, 2, MPI_INT, &alternate);
    MPI_Type_commit(&alternate);
    OK(MPI_File_set_size(file, 0));
    interleave(run);
    for (int i = 0; i < count; i++) values[2 * i] = (i / run * RANKS + rank) * run + i % run;
    OK(MPI_File_write_all(file, values, 1, alternate, MPI_STATUS_IGNORE));
    settle();

    OK(MPI_File_seek(file, -1, MPI_SEEK_END));
    MPI_File_get_position(file, &position);
    CHECK(position == count - 1);
    OK(MPI_File_get_byte_offset(file, position, &position));
    CHECK(position == (1 + values[2 * count - 2]) * (MPI_Offset)sizeof(int));
    OK(MPI_File_seek(file, 1 - count, MPI_SEEK_CUR));
    OK(MPI_File_read(file, values + 1, 1, alternate, &status));
    CHECK(counted() == count);
    for (int i = 0; i < count; i++) CHECK(values[2 * i + 1] == values[2 * i]);
    /* A read that meets the end of the file says how far it came. */
    OK(MPI_File_read_at(file, count - 2, values, 5, MPI_INT, &status));
    CHECK(counted() == 2);

    MPI_File_set_view(file, sizeof(int), MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read_all(file, values, RANKS * count + 1, MPI_INT, &status);
    CHECK(counted() == RANKS * count);
    for (int i = 0; i < RANKS * count; i++) CHECK(values[i] == i);
    MPI_Type_free(&alternate);
    free(values);
}

static void atomic_mode_keeps_scattered_writes_whole(void)
{
    enum { COUNT = 8 };
    int values[COUNT], atomic;
    MPI_Datatype spaced;
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, 0, MPI_INT, spaced, "native", MPI_INFO_NULL);
    CHECK(MPI_File_get_atomicity(file, &atomic) == MPI_SUCCESS && !atomic);
    OK(MPI_File_set_atomicity(file, 1));
    CHECK(MPI_File_get_atomicity(file, &atomic) == MPI_SUCCESS && atomic);
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < COUNT; i++) values[i] = RANKS * round + rank;
        MPI_File_write_at(file, 0, values, COUNT, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, 0, values, COUNT, MPI_INT, MPI_STATUS_IGNORE);
        for (int i = 1; i < COUNT; i++) CHECK(values[i] == values[0]);
    }
    MPI_Type_free(&spaced);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    mine = rank * BLOCK;
    OK(MPI_File_open(MPI_COMM_WORLD, "io_access.tmp",
                     MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                     &file));
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_set_view(file, 10, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);

    explicit_offsets();
    individual_pointers();
    shared_pointer();
    interleaved_views_with_scattered_memory(1, 20);
    interleaved_views_with_scattered_memory(5000, 9);
    atomic_mode_keeps_scattered_writes_whole();

    CHECK(MPI_File_close(&file) == MPI_SUCCESS && file == MPI_FILE_NULL);
    MPI_Finalize();
    if (rank == 0) puts("ok");
    return 0;
}
