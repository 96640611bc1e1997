// ranks: 4
// MPI works through sessions alone, again after they end, and beside a world that comes and goes.
#include <string.h>

#include "expect.h"

static int handled;

static void note(MPI_Session *session, int *code, ...) {
    handled = *code;
}

static void check_hint(MPI_Info info, const char *key, const char *expected) {
    char value[32];
    int length = sizeof value, found;
    OK(MPI_Info_get_string(info, key, &length, value, &found));
    CHECK(found && strcmp(value, expected) == 0);
    OK(MPI_Info_free(&info));
}

static MPI_Session open_session(void) {
    MPI_Session session;
    MPI_Info info;
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE"));
    OK(MPI_Session_init(info, MPI_ERRORS_RETURN, &session));
    OK(MPI_Info_free(&info));
    OK(MPI_Session_get_info(session, &info));
    check_hint(info, "thread_level", "MPI_THREAD_MULTIPLE");
    return session;
}

static void process_sets(MPI_Session session) {
    static const char *const names[] = {"mpi://WORLD", "mpi://SELF"}, *const sizes[] = {"4", "1"};
    char name[MPI_MAX_PSET_NAME_LEN];
    int count, length;
    MPI_Info info;
    MPI_Group group;
    OK(MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count));
    CHECK(count == 2);
    for (int n = 0; n < count; n++) {
        length = 0;
        OK(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, NULL));
        CHECK(length == (int)strlen(names[n]) + 1);
        OK(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, name));
        CHECK(strcmp(name, names[n]) == 0);
        OK(MPI_Session_get_pset_info(session, name, &info));
        check_hint(info, "mpi_size", sizes[n]);
    }
    FAILS(MPI_ERR_ARG, MPI_Session_get_nth_pset(session, MPI_INFO_NULL, count, &length, name));
    FAILS(MPI_ERR_ARG, MPI_Group_from_session_pset(session, "mpi://NOWHERE", &group));
}

static void handlers(MPI_Session session) {
    MPI_Errhandler handler, seen;
    MPI_Info info;
    OK(MPI_Session_create_errhandler(note, &handler));
    OK(MPI_Session_set_errhandler(session, handler));
    OK(MPI_Session_get_errhandler(session, &seen));
    CHECK(seen == handler);
    OK(MPI_Errhandler_free(&seen));
    OK(MPI_Errhandler_free(&handler));
    OK(MPI_Session_call_errhandler(session, MPI_ERR_OTHER));
    CHECK(handled == MPI_ERR_OTHER);
    FAILS(MPI_ERR_ARG, MPI_Session_get_pset_info(session, "none", &info));
    CHECK(handled == MPI_ERR_ARG);
}

// The session's buffer serves every communicator that descends from it.
static void buffered_sends(MPI_Session session, MPI_Comm comm, int rank) {
    char room[1024];
    void *address;
    int bytes, got;
    MPI_Count large;
    MPI_Request flush;
    MPI_Comm pair;
    OK(MPI_Comm_split(comm, rank / 2, 0, &pair));
    OK(MPI_Session_attach_buffer(session, room, sizeof room));
    OK(MPI_Bsend(&rank, 1, MPI_INT, 1 - rank % 2, 0, pair));
    OK(MPI_Session_iflush_buffer(session, &flush));
    OK(MPI_Recv(&got, 1, MPI_INT, 1 - rank % 2, 0, pair, MPI_STATUS_IGNORE));
    CHECK(got == (rank ^ 1));
    OK(MPI_Wait(&flush, MPI_STATUS_IGNORE));
    OK(MPI_Session_flush_buffer(session));
    OK(MPI_Session_detach_buffer_c(session, &address, &large));
    CHECK(address == room && large == sizeof room);
    FAILS(MPI_ERR_BUFFER, MPI_Bsend(&rank, 1, MPI_INT, 0, 0, pair));
    OK(MPI_Session_attach_buffer_c(session, room, 600));
    OK(MPI_Session_detach_buffer(session, &address, &bytes));
    CHECK(bytes == 600);
    OK(MPI_Comm_free(&pair));
}

static void joined_halves(MPI_Group all, int rank) {
    int halves[][3] = {{0, 1, 1}, {2, 3, 1}}, sum;
    MPI_Group local, remote;
    MPI_Comm inter;
    OK(MPI_Group_range_incl(all, 1, &halves[rank / 2], &local));
    OK(MPI_Group_range_excl(all, 1, &halves[rank / 2], &remote));
    OK(MPI_Intercomm_create_from_groups(local, 1, remote, 1, "halves", MPI_INFO_NULL,
                                        MPI_ERRORS_RETURN, &inter));
    OK(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, inter));
    CHECK(sum == (rank < 2 ? 5 : 1));
    OK(MPI_Comm_free(&inter));
    OK(MPI_Group_free(&local));
    OK(MPI_Group_free(&remote));
}

static int communicate(MPI_Session session) {
    MPI_Group all;
    MPI_Comm comm;
    int rank, sum;
    OK(MPI_Group_from_session_pset(session, "mpi://WORLD", &all));
    FAILS(MPI_ERR_GROUP, MPI_Comm_create_from_group(MPI_GROUP_NULL, "all", MPI_INFO_NULL,
                                                    MPI_ERRORS_RETURN, &comm));
    FAILS(MPI_ERR_ARG, MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, NULL));
    OK(MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm));
    OK(MPI_Comm_rank(comm, &rank));
    OK(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm));
    CHECK(sum == 6);
    buffered_sends(session, comm, rank);
    joined_halves(all, rank);
    OK(MPI_Comm_free(&comm));
    OK(MPI_Group_free(&all));
    return rank;
}

int main(void) {
    MPI_Session session = open_session();
    int flag, rank, world_rank;
    process_sets(session);
    handlers(session);
    rank = communicate(session);
    OK(MPI_Initialized(&flag));
    CHECK(!flag);
    OK(MPI_Session_finalize(&session));
    CHECK(session == MPI_SESSION_NULL);

    session = open_session();
    OK(MPI_Init(NULL, NULL));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &world_rank));
    CHECK(communicate(session) == world_rank);
    OK(MPI_Finalize());
    CHECK(communicate(session) == rank);
    OK(MPI_Session_finalize(&session));
    if (rank == 0) puts("ok");
    return 0;
}
