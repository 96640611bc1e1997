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
    MPI_Count then, now;
    int tag, source;
    OK(MPI_T_event_copy(event, into));
    OK(MPI_T_event_read(event, 1, &tag));
    OK(MPI_T_event_get_source(event, &source));
    OK(MPI_T_event_get_timestamp(event, &then));
    OK(MPI_T_source_get_timestamp(source, &now));
    CHECK(tag == ((int *)into)[1] && then <= now);
}

static void note_drops(MPI_Count count, MPI_T_event_registration registration, int source, MPI_T_cb_safety safety, void *data)
{
    CHECK(!"so few events are all kept");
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
    OK(MPI_T_event_set_dropped_handler(registration, note_drops));

    // No hint has a use, so none is kept.
    MPI_Info hints, kept[2];
    OK(MPI_Info_create(&hints));
    OK(MPI_Info_set(hints, "colour", "green"));
    OK(MPI_T_event_handle_set_info(registration, hints));
    OK(MPI_T_event_callback_set_info(registration, MPI_T_CB_REQUIRE_NONE, hints));
    OK(MPI_T_event_handle_get_info(registration, &kept[0]));
    OK(MPI_T_event_callback_get_info(registration, MPI_T_CB_REQUIRE_NONE, &kept[1]));
    for (int i = 0, keys; i < 2; i++) {
        OK(MPI_Info_get_nkeys(kept[i], &keys));
        CHECK(keys == 0);
        OK(MPI_Info_free(&kept[i]));
    }
    OK(MPI_Info_free(&hints));
    return registration;
}

static void messages(void)
{
    MPI_T_pvar_handle bytes = variable(rank ? "bytes_received" : "bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_T_pvar_handle posted = variable("posted_receives", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle unexpected = variable("unexpected_messages", MPI_T_PVAR_CLASS_LEVEL);
    MPI_Request burst[5];
    for (int i = 0; i < 5; i++) OK(MPI_Irecv(NULL, 0, MPI_CHAR, 0, 9, MPI_COMM_SELF, &burst[i]));
    CHECK(value(posted) == 5);
    for (int i = 0; i < 5; i++) OK(MPI_Cancel(&burst[i]));
    OK(MPI_Waitall(5, burst, MPI_STATUSES_IGNORE));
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
    unsigned long long written = 5, read;
    OK(MPI_T_pvar_write(session, bytes, &written));
    OK(MPI_T_pvar_readreset(session, bytes, &read));
    CHECK(read == 5 && value(bytes) == 0 && MPI_T_pvar_write(session, posted, &written) == MPI_T_ERR_PVAR_NO_WRITE);
    OK(MPI_T_pvar_handle_free(session, &bytes));
    CHECK(bytes == MPI_T_PVAR_HANDLE_NULL);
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

// Each variable and event is in one category, and its name leads back to it.
static void catalogue(void)
{
    char name[64];
    int counts[4], listed[4] = {0}, indices[16], length, found, number, class;
    MPI_T_enum enumeration;
    MPI_Datatype type;
    OK(MPI_T_cvar_get_num(&counts[0]));
    OK(MPI_T_pvar_get_num(&counts[1]));
    OK(MPI_T_event_get_num(&counts[2]));
    OK(MPI_T_category_get_num(&counts[3]));
    for (int category = 0; category < counts[3]; category++) {
        int own[4];
        OK(MPI_T_category_get_info(category, NULL, NULL, NULL, NULL, &own[0], &own[1], &own[3]));
        OK(MPI_T_category_get_num_events(category, &own[2]));
        OK(MPI_T_category_get_cvars(category, own[0], indices));
        for (int i = 0; length = sizeof name, i < own[0]; i++) {
            OK(MPI_T_cvar_get_info(indices[i], name, &length, NULL, &type, &enumeration, NULL, NULL, NULL, NULL));
            CHECK(type == MPI_INT && MPI_T_cvar_get_index(name, &found) == MPI_SUCCESS && found == indices[i]);
        }
        OK(MPI_T_category_get_pvars(category, own[1], indices));
        for (int i = 0; length = sizeof name, i < own[1]; i++) {
            OK(MPI_T_pvar_get_info(indices[i], name, &length, NULL, &class, &type, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
            CHECK(type == MPI_UNSIGNED_LONG_LONG && MPI_T_pvar_get_index(name, class, &found) == MPI_SUCCESS && found == indices[i]);
        }
        OK(MPI_T_category_get_events(category, own[2], indices));
        for (int i = 0; length = sizeof name, i < own[2]; i++) {
            int elements = 0;
            OK(MPI_T_event_get_info(indices[i], name, &length, NULL, NULL, NULL, &elements, &enumeration, NULL, NULL, NULL, NULL));
            CHECK(MPI_T_event_get_index(name, &found) == MPI_SUCCESS && found == indices[i]);
            OK(MPI_T_enum_get_info(enumeration, &number, NULL, NULL));
            OK(MPI_T_enum_get_item(enumeration, 0, &found, name, (int[]){sizeof name}));
            CHECK(number == elements && strcmp(name, elements == 3 ? "source" : "keyval") == 0);
        }
        OK(MPI_T_category_get_categories(category, own[3], indices));
        for (int i = 0; i < 4; i++) listed[i] += own[i];
    }
    CHECK(listed[0] == counts[0] && listed[1] == counts[1] && listed[2] == counts[2] && listed[3] == counts[3] - 1);

    MPI_Count ticks_per_second;
    OK(MPI_T_category_changed(&number));
    OK(MPI_T_source_get_num(&found));
    OK(MPI_T_source_get_info(0, NULL, NULL, NULL, NULL, NULL, &ticks_per_second, NULL, NULL));
    CHECK(number == 0 && found == 1 && ticks_per_second == 1000000000);
}

static void registrations_end_with_the_interface(void)
{
    int old = 0, new = 0, provided, keyval;
    listen_to("keyval_created", count_event, &old);
    OK(MPI_T_finalize());
    OK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL));
    OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
    listen_to("keyval_created", count_event, &new);
    OK(MPI_Comm_free_keyval(&keyval));
    CHECK(old == 0 && new == 0);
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
    catalogue();

    OK(MPI_Init(&argc, &argv));
    OK(MPI_Comm_rank(WORLD, &rank));
    OK(MPI_T_pvar_session_create(&session));
    messages();
    caching();
    eager_limit();
    OK(MPI_T_pvar_session_free(&session));
    registrations_end_with_the_interface();
    OK(MPI_Finalize());
    OK(MPI_T_finalize());
    if (rank == 0) puts("ok");
}
