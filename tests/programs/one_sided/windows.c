// ranks: 3
// Windows of every flavour, their names, hints and handlers, and the error class of each misuse.
#include <mpi.h>
#include <string.h>

#include "../core/expect.h"

enum { RANKS = 3, CELLS = 4 };

static int rank, left, right;
static int cells[CELLS];

static MPI_Win lenient_window(void)
{
    MPI_Win win;
    MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    OK(MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN));
    return win;
}

static void *attribute(MPI_Win win, int key)
{
    void *value;
    int found = 0;
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(found);
    return value;
}

static void check_and_free(MPI_Win win, int flavor, void *base, MPI_Aint size, int unit)
{
    CHECK(attribute(win, MPI_WIN_BASE) == base);
    CHECK(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE) == size);
    CHECK(*(int *)attribute(win, MPI_WIN_DISP_UNIT) == unit);
    CHECK(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR) == flavor);
    CHECK(*(int *)attribute(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED);
    OK(MPI_Win_free(&win));
}

static void flavours_describe_themselves(void)
{
    MPI_Win win;
    void *base;
    OK(MPI_Win_create_c(cells, 8, 2, MPI_INFO_NULL, MPI_COMM_WORLD, &win));
    check_and_free(win, MPI_WIN_FLAVOR_CREATE, cells, 8, 2);
    OK(MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win));
    check_and_free(win, MPI_WIN_FLAVOR_CREATE, NULL, 0, 1);
    OK(MPI_Win_allocate(10 * rank, 5, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win));
    check_and_free(win, MPI_WIN_FLAVOR_ALLOCATE, base, 10 * rank, 5);
    OK(MPI_Win_allocate_c(24, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win));
    check_and_free(win, MPI_WIN_FLAVOR_ALLOCATE, base, 24, 8);
    OK(MPI_Win_allocate_shared(12, 4, MPI_INFO_NULL, MPI_COMM_SELF, &base, &win));
    check_and_free(win, MPI_WIN_FLAVOR_SHARED, base, 12, 4);
    OK(MPI_Win_allocate_shared_c(12, 3, MPI_INFO_NULL, MPI_COMM_SELF, &base, &win));
    check_and_free(win, MPI_WIN_FLAVOR_SHARED, base, 12, 3);
    OK(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win));
    check_and_free(win, MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1);
}

static void only_a_ranks_own_memory_is_shared(void)
{
    MPI_Win win = lenient_window();
    MPI_Aint size, wide_unit;
    int unit;
    void *base;
    OK(MPI_Win_shared_query(win, rank, &size, &unit, &base));
    CHECK(size == sizeof cells && unit == sizeof(int) && base == cells);
    OK(MPI_Win_shared_query_c(win, right, &size, &wide_unit, &base));
    CHECK(size == 0 && base == NULL);
    FAILS(MPI_ERR_RANK, MPI_Win_shared_query(win, RANKS, &size, &unit, &base));
    MPI_Win_free(&win);
    FAILS(MPI_ERR_RMA_SHARED,
          MPI_Win_allocate_shared(4, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win));
}

static void dynamic_window_follows_attach_and_detach(void)
{
    MPI_Win win;
    MPI_Aint mine, theirs;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    OK(MPI_Win_attach(win, cells, sizeof cells));
    FAILS(MPI_ERR_RMA_ATTACH, MPI_Win_attach(win, cells + 1, sizeof(int)));
    MPI_Get_address(&cells[2], &mine);
    MPI_Sendrecv(&mine, 1, MPI_AINT, left, 0, &theirs, 1, MPI_AINT, right, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Win_fence(0, win);
    OK(MPI_Put(&rank, 1, MPI_INT, right, theirs, 1, MPI_INT, win));
    MPI_Win_fence(0, win);
    CHECK(cells[2] == left);
    OK(MPI_Win_detach(win, cells));
    FAILS(MPI_ERR_BASE, MPI_Win_detach(win, cells));
    MPI_Win_fence(0, win);
    /* A target in another process refuses later, so the error may come from either call. */
    int put = MPI_Put(&right, 1, MPI_INT, right, theirs, 1, MPI_INT, win);
    int fence = MPI_Win_fence(0, win);
    FAILS(MPI_ERR_RMA_RANGE, put ? put : fence);
    CHECK(cells[2] == left);
    MPI_Win_free(&win);
}

static void access_may_span_adjoining_regions(void)
{
    MPI_Win win;
    MPI_Aint address;
    int values[CELLS] = {1, 2, 3, 4};
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int i = 0; i < CELLS; i++) OK(MPI_Win_attach(win, &cells[i], sizeof(int)));
    MPI_Get_address(cells, &address);
    MPI_Win_lock_all(0, win);
    OK(MPI_Put(values, CELLS, MPI_INT, 0, address, CELLS, MPI_INT, win));
    MPI_Win_flush(0, win);
    CHECK(memcmp(cells, values, sizeof cells) == 0);
    MPI_Win_detach(win, &cells[2]);
    FAILS(MPI_ERR_RMA_RANGE, MPI_Put(values, CELLS, MPI_INT, 0, address, CELLS, MPI_INT, win));
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void empty_regions_may_share_a_base(void)
{
    MPI_Win win;
    MPI_Aint address;
    int value = 9;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    OK(MPI_Win_attach(win, cells, 0));
    OK(MPI_Win_attach(win, cells, sizeof cells));
    OK(MPI_Win_attach(win, cells, 0));
    OK(MPI_Win_detach(win, cells));
    OK(MPI_Win_detach(win, cells));
    MPI_Get_address(cells, &address);
    MPI_Win_lock_all(0, win);
    OK(MPI_Put(&value, 1, MPI_INT, 0, address, 1, MPI_INT, win));
    MPI_Win_unlock_all(win);
    CHECK(cells[0] == value);
    OK(MPI_Win_detach(win, cells));
    FAILS(MPI_ERR_BASE, MPI_Win_detach(win, cells));
    MPI_Win_free(&win);
}

/* As at the edge of a grid, where a rank has no neighbour. */
static void locking_no_process_makes_an_epoch(void)
{
    MPI_Win win = lenient_window();
    OK(MPI_Win_lock(MPI_LOCK_SHARED, MPI_PROC_NULL, 0, win));
    OK(MPI_Put(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win));
    OK(MPI_Win_flush_all(win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_flush(right, win));
    OK(MPI_Win_unlock(MPI_PROC_NULL, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_flush_all(win));
    MPI_Win_free(&win);
}

static int hint_is(MPI_Win win, const char *key, const char *expected)
{
    MPI_Info info;
    char value[32];
    int length = sizeof value, found;
    OK(MPI_Win_get_info(win, &info));
    MPI_Info_get_string(info, key, &length, value, &found);
    MPI_Info_free(&info);
    return expected ? found && strcmp(value, expected) == 0 : !found;
}

static void hints_and_names(void)
{
    MPI_Info info;
    MPI_Win win;
    char *base, name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "4096");
    MPI_Info_set(info, "accumulate_ordering", "none");
    MPI_Info_set(info, "made_up", "true");
    MPI_Win_allocate(100, 1, info, MPI_COMM_WORLD, &base, &win);
    CHECK((size_t)base % 4096 == 0);
    CHECK(hint_is(win, "accumulate_ordering", "none") && hint_is(win, "no_locks", "false"));
    CHECK(hint_is(win, "made_up", NULL));
    MPI_Info_set(info, "no_locks", "true");
    OK(MPI_Win_set_info(win, info));
    CHECK(hint_is(win, "no_locks", "true"));
    MPI_Info_free(&info);

    CHECK(MPI_Win_get_name(win, name, &length) == MPI_SUCCESS && length == 0 && !name[0]);
    OK(MPI_Win_set_name(win, "halo"));
    MPI_Win_get_name(win, name, &length);
    CHECK(length == 4 && strcmp(name, "halo") == 0);
    MPI_Win_get_name(MPI_WIN_NULL, name, &length);
    CHECK(strcmp(name, "MPI_WIN_NULL") == 0);
    CHECK(MPI_Win_fromint(MPI_Win_toint(win)) == win && MPI_Win_f2c(MPI_Win_c2f(win)) == win);
    MPI_Win_free(&win);
}

static MPI_Win noted_window;
static int noted_class;

static void note(MPI_Win *win, int *code, ...)
{
    noted_window = *win;
    noted_class = class_of(*code);
}

static void handler_gets_the_window_and_the_code(void)
{
    MPI_Win win = lenient_window();
    MPI_Errhandler handler, current;
    OK(MPI_Win_create_errhandler(note, &handler));
    MPI_Win_set_errhandler(win, handler);
    CHECK(MPI_Win_get_errhandler(win, &current) == MPI_SUCCESS && current == handler);
    MPI_Errhandler_free(&current);
    MPI_Errhandler_free(&handler);
    MPI_Win_complete(win);
    CHECK(noted_window == win && noted_class == MPI_ERR_RMA_SYNC);
    OK(MPI_Win_call_errhandler(win, MPI_ERR_OTHER));
    CHECK(noted_class == MPI_ERR_OTHER);
    MPI_Win_free(&win);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++) ((int *)inout)[i] += ((int *)in)[i];
}

static void bad_arguments(void)
{
    MPI_Win win;
    MPI_Op own;
    int pair[2] = {0};
    float real = 0;
    FAILS(MPI_ERR_SIZE, MPI_Win_create(cells, -1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win));
    FAILS(MPI_ERR_DISP, MPI_Win_create(cells, 4, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &win));
    FAILS(MPI_ERR_BASE, MPI_Win_create(NULL, 4, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win));
    FAILS(MPI_ERR_WIN, MPI_Win_fence(0, MPI_WIN_NULL));

    win = lenient_window();
    FAILS(MPI_ERR_RMA_FLAVOR, MPI_Win_attach(win, pair, sizeof pair));
    FAILS(MPI_ERR_LOCKTYPE, MPI_Win_lock(0, 0, 0, win));
    FAILS(MPI_ERR_ASSERT, MPI_Win_lock(MPI_LOCK_SHARED, 0, MPI_MODE_NOPUT, win));
    MPI_Win_lock_all(0, win);
    FAILS(MPI_ERR_RANK, MPI_Put(pair, 1, MPI_INT, RANKS, 0, 1, MPI_INT, win));
    FAILS(MPI_ERR_DISP, MPI_Put(pair, 1, MPI_INT, 0, -1, 1, MPI_INT, win));
    FAILS(MPI_ERR_COUNT, MPI_Put(pair, 1, MPI_INT, 0, 0, -1, MPI_INT, win));
    FAILS(MPI_ERR_TRUNCATE, MPI_Put(pair, 2, MPI_INT, 0, 0, 1, MPI_INT, win));
    FAILS(MPI_ERR_TRUNCATE, MPI_Get(pair, 1, MPI_INT, 0, 0, 2, MPI_INT, win));
    FAILS(MPI_ERR_TYPE, MPI_Accumulate(&real, 1, MPI_FLOAT, 0, 0, 1, MPI_INT, MPI_SUM, win));
    FAILS(MPI_ERR_TYPE, MPI_Compare_and_swap(&real, &real, pair, MPI_FLOAT, 0, 0, win));
    FAILS(MPI_ERR_OP, MPI_Accumulate(&real, 1, MPI_FLOAT, 0, 0, 1, MPI_FLOAT, MPI_BOR, win));
    FAILS(MPI_ERR_OP, MPI_Accumulate(pair, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_NO_OP, win));
    MPI_Op_create(add, 1, &own);
    FAILS(MPI_ERR_OP, MPI_Accumulate(pair, 1, MPI_INT, 0, 0, 1, MPI_INT, own, win));
    MPI_Op_free(&own);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void access_past_the_end_changes_nothing(void)
{
    MPI_Win win = lenient_window();
    int pair[2] = {1, 1};
    cells[CELLS - 1] = 7;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
    int put = MPI_Put(pair, 2, MPI_INT, right, CELLS - 1, 2, MPI_INT, win);
    int unlock = MPI_Win_unlock(right, win);
    FAILS(MPI_ERR_RMA_RANGE, put ? put : unlock);
    OK(MPI_Win_free(&win));
    CHECK(cells[CELLS - 1] == 7);
}

static void calls_outside_their_epoch(void)
{
    MPI_Win win = lenient_window();
    MPI_Request request;
    int value;
    FAILS(MPI_ERR_RMA_SYNC, MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_wait(win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_test(win, &value));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_flush_all(win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_unlock_all(win));

    MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
    FAILS(MPI_ERR_RMA_SYNC, MPI_Get(&value, 1, MPI_INT, left, 0, 1, MPI_INT, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_flush(left, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_unlock(left, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_lock_all(0, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_fence(0, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_free(&win));
    MPI_Win_unlock(right, win);

    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    FAILS(MPI_ERR_RMA_SYNC, MPI_Get(&value, 1, MPI_INT, right, 0, 1, MPI_INT, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_start(MPI_GROUP_EMPTY, 0, win));
    MPI_Win_complete(win);
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_post(MPI_GROUP_EMPTY, 0, win));
    MPI_Win_wait(win);

    MPI_Win_fence(0, win);
    FAILS(MPI_ERR_RMA_SYNC, MPI_Rget(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, win, &request));
    OK(MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_lock_all(0, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_free(&win));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    FAILS(MPI_ERR_RMA_SYNC, MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, win));
    OK(MPI_Win_free(&win));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    left = (rank + RANKS - 1) % RANKS;
    right = (rank + 1) % RANKS;

    flavours_describe_themselves();
    only_a_ranks_own_memory_is_shared();
    dynamic_window_follows_attach_and_detach();
    access_may_span_adjoining_regions();
    empty_regions_may_share_a_base();
    locking_no_process_makes_an_epoch();
    hints_and_names();
    handler_gets_the_window_and_the_code();
    bad_arguments();
    access_past_the_end_changes_nothing();
    calls_outside_their_epoch();

    MPI_Finalize();
    if (rank == 0) puts("ok");
    return 0;
}
