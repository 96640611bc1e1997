// ranks: 2
// The tool interface: its variables follow the job, and its events reach their callbacks.
#include <string.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD

static MPI_T_pvar_session session;
static int rank, matched[3], keyvals_created;

static MPI_T_pvar_handle variable(const char *name, int class)
{
    MPI_T_pvar_handle handle;
    int index, count;
    OK(MPI_T_pvar_get_index(name, class, &index));
    OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    CHECK(count == 1);
    return handle;
}

static unsigned long long value(MPI_T_pvar_handle handle)
{
    unsigned long long value;
    OK(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static void note_match(MPI_T_event_instance event, MPI_T_event_registration registration, MPI_T_cb_safety safety, void *into)
{
    OK(MPI_T_event_copy(event, into));
}

static void count_event(MPI_T_event_instance event, MPI_T_event_registration registration, MPI_T_cb_safety safety, void *count)
{
    ++*(int *)count;
}

static MPI_T_event_registration listen_to(const char *name, MPI_T_event_cb_function *callback, void *data)
{
    MPI_T_event_registration registration;
    int index;
    OK(MPI_T_event_get_index(name, &index));
    OK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
    OK(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, data, callback));
    return registration;
}

static void messages(void)
{
    MPI_T_pvar_handle bytes = variable(rank ? "bytes_received" : "bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_T_pvar_handle posted = variable("posted_receives", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle unexpected = variable("unexpected_messages", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_event_registration registration = listen_to("message_matched", note_match, matched);
    char data[100] = "";
    OK(MPI_T_pvar_start(session, bytes));
    if (rank == 0) {
        OK(MPI_Send(data, 100, MPI_CHAR, 1, 7, WORLD));
    } else {
        MPI_Request never;
        OK(MPI_Irecv(NULL, 0, MPI_CHAR, 0, 8, WORLD, &never));
        OK(MPI_Probe(0, 7, WORLD, MPI_STATUS_IGNORE));
        CHECK(value(posted) == 1 && value(unexpected) == 1);
        OK(MPI_Recv(data, 100, MPI_CHAR, 0, 7, WORLD, MPI_STATUS_IGNORE));
        CHECK(matched[0] == 0 && matched[1] == 7 && matched[2] == 100);
        OK(MPI_Cancel(&never));
        OK(MPI_Wait(&never, MPI_STATUS_IGNORE));
        CHECK(value(posted) == 0 && value(unexpected) == 0);
    }
    OK(MPI_T_pvar_stop(session, bytes));
    OK(MPI_Sendrecv_replace(data, 50, MPI_CHAR, rank, 9, rank, 9, WORLD, MPI_STATUS_IGNORE));
    CHECK(value(bytes) == 100);
    OK(MPI_T_pvar_reset(session, bytes));
    CHECK(value(bytes) == 0);
    OK(MPI_T_event_handle_free(registration, NULL, NULL));
}

static void caching(void)
{
    MPI_T_pvar_handle keyvals = variable("keyvals", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle attributes = variable("attributes", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_event_registration registration = listen_to("keyval_created", count_event, &keyvals_created);
    int keyval;
    OK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL));
    OK(MPI_Comm_set_attr(WORLD, keyval, &rank));
    CHECK(keyvals_created == 1 && value(keyvals) == 1 && value(attributes) == 1);
    OK(MPI_Comm_delete_attr(WORLD, keyval));
    OK(MPI_Comm_free_keyval(&keyval));
    CHECK(value(keyvals) == 0 && value(attributes) == 0);
    OK(MPI_T_event_handle_free(registration, NULL, NULL));
}

// With no eager messages, a standard send waits for its receive.
static void eager_limit(void)
{
    MPI_T_cvar_handle handle;
    MPI_Request request;
    int index, count, limit = 0, done;
    OK(MPI_T_cvar_get_index("eager_limit", &index));
    OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    OK(MPI_T_cvar_write(handle, &limit));
    OK(MPI_Isend(&index, 1, MPI_INT, rank, 1, WORLD, &request));
    OK(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    OK(MPI_T_cvar_read(handle, &limit));
    CHECK(!done && limit == 0);
    OK(MPI_Recv(&count, 1, MPI_INT, rank, 1, WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_T_cvar_handle_free(&handle));
}

int main(int argc, char **argv)
{
    char name[64];
    int provided, index, length = sizeof name, controls, variables, categories;
    CHECK(MPI_T_cvar_get_num(&controls) == MPI_T_ERR_NOT_INITIALIZED);
    OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
    OK(MPI_T_category_get_index("caching", &index));
    OK(MPI_T_category_get_info(index, name, &length, NULL, NULL, &controls, &variables, &categories));
    CHECK(strcmp(name, "caching") == 0 && length == 8 && variables == 2 && categories == 0);
    CHECK(MPI_T_cvar_get_index("absent", &index) == MPI_T_ERR_INVALID_NAME);

    OK(MPI_Init(&argc, &argv));
    OK(MPI_Comm_rank(WORLD, &rank));
    OK(MPI_T_pvar_session_create(&session));
    messages();
    caching();
    eager_limit();
    OK(MPI_T_pvar_session_free(&session));
    OK(MPI_Finalize());
    OK(MPI_T_finalize());
    if (rank == 0) puts("ok");
}
