// ranks: 1
// Start and end, info objects, error codes and handlers, the ABI calls, and what is unsupported.
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD
#define SELF MPI_COMM_SELF

static void check_stage(int initialized, int finalized) {
    int flag;
    OK(MPI_Initialized(&flag));
    CHECK(flag == initialized);
    OK(MPI_Finalized(&flag));
    CHECK(flag == finalized);
}

static int has_hint(MPI_Info info, const char *key, const char *expected) {
    char value[64];
    int length = sizeof value, found;
    OK(MPI_Info_get_string(info, key, &length, value, &found));
    return found && strcmp(value, expected) == 0;
}

static void versions(void) {
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int major, minor, length;
    OK(MPI_Get_version(&major, &minor));
    CHECK(major == 5 && minor == 0);
    OK(MPI_Abi_get_version(&major, &minor));
    CHECK(major == 1 && minor == 0);
    OK(MPI_Get_library_version(text, &length));
    CHECK(strncmp(text, "wasmpi ", 7) == 0 && length == (int)strlen(text));
}

static void surroundings(void) {
    char name[MPI_MAX_PROCESSOR_NAME], host[MPI_MAX_PROCESSOR_NAME];
    int value;
    double began = MPI_Wtime();
    MPI_Comm parent;
    MPI_Info info;
    OK(MPI_Query_thread(&value));
    CHECK(value == MPI_THREAD_FUNNELED);
    OK(MPI_Is_thread_main(&value));
    CHECK(value);
    OK(MPI_Get_processor_name(name, &value));
    CHECK(gethostname(host, sizeof host) == 0 && strcmp(name, host) == 0 && value == (int)strlen(name));
    OK(MPI_Comm_get_parent(&parent));
    CHECK(parent == MPI_COMM_NULL);
    OK(MPI_Get_hw_resource_info(&info));
    OK(MPI_Info_get_nkeys(info, &value));
    CHECK(value == 0);
    OK(MPI_Info_free(&info));
    OK(MPI_Pcontrol(1, "ignored"));
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() < 1e-3);
    while (MPI_Wtime() == began) {}
    CHECK(MPI_Wtime() > began);
}

static void info_objects(void) {
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_KEY + 1] = "", *words[] = {"prog", "-n", "2"};
    int count, length = 3, found;
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "first", "old"));
    OK(MPI_Info_set(info, "second", "caf\xe9"));
    OK(MPI_Info_set(info, "first", "newer"));
    OK(MPI_Info_dup(info, &copy));
    OK(MPI_Info_delete(info, "first"));
    FAILS(MPI_ERR_INFO_NOKEY, MPI_Info_delete(info, "first"));
    CHECK(!has_hint(info, "first", "newer") && has_hint(info, "second", "caf\xe9"));
    OK(MPI_Info_get_nkeys(copy, &count));
    OK(MPI_Info_get_nthkey(copy, 0, text));
    CHECK(count == 2 && strcmp(text, "first") == 0);
    FAILS(MPI_ERR_ARG, MPI_Info_get_nthkey(copy, 2, text));
    OK(MPI_Info_get_string(copy, "first", &length, text, &found));
    CHECK(found && length == 6 && strcmp(text, "ne") == 0);
    OK(MPI_Info_get(copy, "first", 3, text, &found));
    OK(MPI_Info_get_valuelen(copy, "first", &length, &found));
    CHECK(found && length == 5 && strcmp(text, "new") == 0);
    FAILS(MPI_ERR_INFO_KEY, MPI_Info_set(info, memset(text, 'k', MPI_MAX_INFO_KEY), "value"));
    FAILS(MPI_ERR_INFO, MPI_Info_set(MPI_INFO_NULL, "key", "value"));
    OK(MPI_Info_free(&info));
    OK(MPI_Info_free(&copy));
    CHECK(copy == MPI_INFO_NULL && has_hint(MPI_INFO_ENV, "maxprocs", "1"));
    OK(MPI_Info_create_env(3, words, &info));
    CHECK(has_hint(info, "command", "prog") && has_hint(info, "argv", "-n 2"));
    OK(MPI_Info_free(&info));
}

static void memory(void) {
    MPI_Info hints;
    char *block;
    OK(MPI_Info_create(&hints));
    OK(MPI_Info_set(hints, "mpi_minimum_memory_alignment", "4096"));
    OK(MPI_Alloc_mem(5000, hints, &block));
    CHECK((uintptr_t)block % 4096 == 0);
    memset(block, 1, 5000);
    FAILS(MPI_ERR_BASE, MPI_Free_mem(block + 8));
    OK(MPI_Free_mem(block));
    FAILS(MPI_ERR_BASE, MPI_Free_mem(block));
    FAILS(MPI_ERR_NO_MEM, MPI_Alloc_mem(INTPTR_MAX, hints, &block));
    OK(MPI_Info_free(&hints));
}

static int text_has(int code, const char *part) {
    char text[MPI_MAX_ERROR_STRING];
    int length;
    OK(MPI_Error_string(code, text, &length));
    CHECK(length == (int)strlen(text));
    return strstr(text, part) != NULL;
}

static void error_codes(void) {
    int added, code, *last, found, value;
    for (code = MPI_ERR_BUFFER; code <= MPI_ERR_ABI; code++)
        CHECK(class_of(code) == code && text_has(code, "MPI_ERR_"));
    FAILS(MPI_ERR_ARG, MPI_Error_class(-1, &value));
    CHECK(text_has(MPI_Comm_rank(WORLD, NULL), "MPI_Comm_rank: rank is NULL"));
    CHECK(text_has(MPI_Comm_compare(WORLD, MPI_COMM_NULL, &value), "comm2 is MPI_COMM_NULL"));

    OK(MPI_Add_error_class(&added));
    OK(MPI_Add_error_code(added, &code));
    OK(MPI_Add_error_string(code, "the solver diverged"));
    OK(MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &found));
    CHECK(added > MPI_ERR_LASTCODE && *last >= added && class_of(code) == added);
    CHECK(text_has(code, "the solver diverged"));
    FAILS(MPI_ERR_ARG, MPI_Add_error_string(MPI_ERR_TAG, "mine"));
    FAILS(MPI_ERR_ARG, MPI_Remove_error_class(added));
    FAILS(MPI_ERR_ARG, MPI_Remove_error_code(code));
    OK(MPI_Remove_error_string(code));
    CHECK(!text_has(code, "solver"));
    OK(MPI_Remove_error_code(code));
    OK(MPI_Remove_error_class(added));
    FAILS(MPI_ERR_ARG, MPI_Error_class(added, &value));
}

static void *raised_on;
static int raised;

static void note(void *object, int code) {
    raised_on = object;
    raised = code;
}

static void note_comm(MPI_Comm *comm, int *code, ...) { note(*comm, *code); }
static void note_win(MPI_Win *win, int *code, ...) { note(*win, *code); }
static void note_file(MPI_File *file, int *code, ...) { note(*file, *code); }

#define RAISES(object, code, call) \
    do { \
        note(NULL, MPI_SUCCESS); \
        call; \
        CHECK(raised_on == (object) && raised == (code)); \
    } while (0)

static void check_and_free(MPI_Errhandler seen, MPI_Errhandler expected) {
    CHECK(seen == expected);
    OK(MPI_Errhandler_free(&seen));
    CHECK(seen == MPI_ERRHANDLER_NULL);
}

static void handlers(void) {
    MPI_Errhandler for_comm, for_win, for_file, seen;
    MPI_Comm copy;
    MPI_Win win;
    int value;
    OK(MPI_Comm_create_errhandler(note_comm, &for_comm));
    OK(MPI_Win_create_errhandler(note_win, &for_win));
    OK(MPI_File_create_errhandler(note_file, &for_file));
    OK(MPI_Comm_get_errhandler(SELF, &seen));
    check_and_free(seen, MPI_ERRORS_ARE_FATAL);

    // An error with no object goes to WORLD until SELF has been given a handler.
    OK(MPI_Comm_set_errhandler(WORLD, for_comm));
    RAISES(WORLD, MPI_ERR_GROUP, MPI_Group_size(MPI_GROUP_NULL, &value));
    OK(MPI_Comm_set_errhandler(SELF, for_comm));
    RAISES(SELF, MPI_ERR_GROUP, MPI_Group_size(MPI_GROUP_NULL, &value));
    RAISES(SELF, MPI_ERR_COMM, MPI_Comm_size(MPI_COMM_NULL, &value));

    // A handler is inherited, and outlives the program's reference.
    OK(MPI_Comm_dup(WORLD, &copy));
    seen = for_comm;
    OK(MPI_Errhandler_free(&seen));
    RAISES(copy, MPI_ERR_ARG, MPI_Comm_size(copy, NULL));
    RAISES(copy, MPI_ERR_IO, OK(MPI_Comm_call_errhandler(copy, MPI_ERR_IO)));
    RAISES(copy, MPI_ERR_ARG, MPI_Comm_set_errhandler(copy, for_win));
    OK(MPI_Comm_get_errhandler(copy, &seen));
    check_and_free(seen, for_comm);
    OK(MPI_Comm_free(&copy));

    OK(MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, WORLD, &win));
    RAISES(SELF, MPI_ERR_ARG, MPI_Win_get_errhandler(win, NULL));
    OK(MPI_Win_set_errhandler(win, for_win));
    RAISES(win, MPI_ERR_ARG, MPI_Win_get_errhandler(win, NULL));
    RAISES(win, MPI_ERR_IO, OK(MPI_Win_call_errhandler(win, MPI_ERR_IO)));
    OK(MPI_Win_get_errhandler(win, &seen));
    check_and_free(seen, for_win);
    OK(MPI_Win_free(&win));

    OK(MPI_File_get_errhandler(MPI_FILE_NULL, &seen));
    check_and_free(seen, MPI_ERRORS_RETURN);
    OK(MPI_File_set_errhandler(MPI_FILE_NULL, for_file));
    RAISES(MPI_FILE_NULL, MPI_ERR_IO, OK(MPI_File_call_errhandler(MPI_FILE_NULL, MPI_ERR_IO)));
    RAISES(MPI_FILE_NULL, MPI_ERR_FILE, MPI_File_get_errhandler((MPI_File)WORLD, &seen));
    OK(MPI_Errhandler_free(&for_win));
    OK(MPI_Errhandler_free(&for_file));
}

static void forgive(MPI_Comm *comm, int *code, ...) { *code = MPI_SUCCESS; }

static void handler_changes_the_code(void) {
    MPI_Errhandler handler;
    OK(MPI_Comm_create_errhandler(forgive, &handler));
    OK(MPI_Comm_set_errhandler(WORLD, handler));
    OK(MPI_Errhandler_free(&handler));
    OK(MPI_Comm_size(WORLD, NULL));
}

static void handlers_of_mpi_1(void) {
    MPI_Errhandler handler, seen;
    OK(MPI_Errhandler_create(note_comm, &handler));
    OK(MPI_Errhandler_set(WORLD, handler));
    OK(MPI_Errhandler_get(WORLD, &seen));
    check_and_free(seen, handler);
    OK(MPI_Errhandler_free(&handler));
    RAISES(WORLD, MPI_ERR_ARG, MPI_Comm_size(WORLD, NULL));
}

// The standard ABI fixes the integer of a predefined handle.
#define CONVERTS(Kind, handle, integer) \
    CHECK(MPI_##Kind##_toint(handle) == (integer) && MPI_##Kind##_fromint(integer) == (handle)); \
    CHECK(MPI_##Kind##_c2f(handle) == (integer) && MPI_##Kind##_f2c(integer) == (handle))

static void binary_interface(void) {
    MPI_Info info;
    int truth = 0, falsehood = 1, is_set, inverted = -1;
    CONVERTS(Comm, WORLD, 257);
    CONVERTS(Errhandler, MPI_ERRORS_RETURN, 323);
    CONVERTS(File, MPI_FILE_NULL, 280);
    CONVERTS(Group, MPI_GROUP_EMPTY, 265);
    CONVERTS(Info, MPI_INFO_ENV, 305);
    CONVERTS(Message, MPI_MESSAGE_NO_PROC, 297);
    CONVERTS(Op, MPI_SUM, 33);
    CONVERTS(Request, MPI_REQUEST_NULL, 384);
    CONVERTS(Session, MPI_SESSION_NULL, 288);
    CONVERTS(Type, MPI_INT, 521);
    CONVERTS(Win, MPI_WIN_NULL, 272);

    OK(MPI_Abi_get_info(&info));
    CHECK(has_hint(MPI_Info_f2c(MPI_Info_c2f(info)), "mpi_aint_size", sizeof(MPI_Aint) == 8 ? "8" : "4"));
    OK(MPI_Info_free(&info));
    OK(MPI_Abi_get_fortran_info(&info));
    CHECK(has_hint(info, "mpi_double_precision_size", "8"));
    CHECK(has_hint(info, "mpi_integer8_supported", "true"));
    OK(MPI_Abi_set_fortran_info(info));
    OK(MPI_Info_set(info, "mpi_integer_size", "8"));
    FAILS(MPI_ERR_ABI, MPI_Abi_set_fortran_info(info));
    OK(MPI_Info_free(&info));
    OK(MPI_Abi_get_fortran_booleans(sizeof truth, &truth, &falsehood, &is_set));
    CHECK(is_set && truth == 1 && falsehood == 0);
    OK(MPI_Abi_set_fortran_booleans(sizeof truth, &truth, &falsehood));
    FAILS(MPI_ERR_ABI, MPI_Abi_set_fortran_booleans(sizeof truth, &inverted, &falsehood));
}

static void unsupported(void) {
    MPI_Comm inter;
    RAISES(SELF, MPI_ERR_UNSUPPORTED_OPERATION, MPI_Comm_join(3, &inter));
    CHECK(text_has(raised, "MPI_Comm_join is not supported"));
}

int main(int argc, char **argv) {
    int provided;
    check_stage(0, 0);
    versions();
    OK(MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided));
    CHECK(provided == MPI_THREAD_FUNNELED);
    check_stage(1, 0);
    OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
    FAILS(MPI_ERR_OTHER, MPI_Init(&argc, &argv));
    surroundings();
    info_objects();
    memory();
    error_codes();
    handlers();
    handler_changes_the_code();
    handlers_of_mpi_1();
    binary_interface();
    unsupported();
    OK(MPI_Finalize());
    check_stage(1, 1);
    versions();
    puts("ok");
    return 0;
}
