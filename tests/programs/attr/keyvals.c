// ranks: 3
// The life of a keyval, the predefined keys, and where errors are raised, by row of docs/attributes.md.
#include "kinds.h"

static int raised_class;
static MPI_Comm raised_on;

static void on_error(MPI_Comm *comm, int *code, ...) {
    raised_on = *comm;
    raised_class = class_of(*code);
}

static int raised(MPI_Comm comm, int class) {
    int as_expected = raised_on == comm && raised_class == class;
    raised_on = MPI_COMM_NULL;
    return as_expected;
}

static void misuse_without_object_and_on_window(MPI_Comm expected) {
    int invalid = MPI_KEYVAL_INVALID;
    FAILS(MPI_Comm_free_keyval(&invalid), MPI_ERR_KEYVAL);
    CHECK(raised(expected, MPI_ERR_KEYVAL));
    FAILS(MPI_Type_set_attr(MPI_INT, invalid, NULL), MPI_ERR_KEYVAL);
    CHECK(raised(expected, MPI_ERR_KEYVAL));
    FAILS(MPI_Comm_delete_attr(MPI_COMM_NULL, invalid), MPI_ERR_COMM);
    CHECK(raised(expected, MPI_ERR_COMM));

    MPI_Win win;
    OK(MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win));
    FAILS(MPI_Win_delete_attr(win, invalid), MPI_ERR_KEYVAL);
    CHECK(raised(expected, MPI_ERR_KEYVAL));
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    FAILS(MPI_Win_delete_attr(win, invalid), MPI_ERR_KEYVAL);
    CHECK(raised_on == MPI_COMM_NULL);
    OK(MPI_Win_free(&win));
}

// It runs first, since it needs MPI_COMM_SELF's handler never to have been set.
static void row_04_and_row_31_errors_go_to_self_or_else_world(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    misuse_without_object_and_on_window(MPI_COMM_WORLD);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    misuse_without_object_and_on_window(MPI_COMM_SELF);

    MPI_Comm comm = make_comm();
    FAILS(MPI_Comm_set_attr(comm, MPI_TAG_UB, NULL), MPI_ERR_KEYVAL);
    CHECK(raised(comm, MPI_ERR_KEYVAL));
    MPI_Comm_free(&comm);
    MPI_Errhandler_free(&handler);
}

static void row_01_null_callbacks_are_accepted(void) {
    object original = K->make(), copy;
    int key = attach(original, 'a', NULL, NULL, NULL);
    if (K->dup) {
        OK(K->dup(original, &copy));
        CHECK(get(copy, key) == 0);
        OK(K->free(&copy));
    }
    CHECK(get(original, key) == 'a');
    OK(K->free(&original));
}

static int names(int code, const char *parameter) {
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    return class_of(code) == MPI_ERR_ARG && strstr(text, parameter);
}

static void row_02_null_pointers_are_named(void) {
    object it = K->make();
    int key = attach(it, 'a', NULL, NULL, NULL), flag;
    void *value;
    CHECK(names(K->create_keyval(NULL, NULL, NULL, NULL), "keyval"));
    CHECK(names(K->free_keyval(NULL), "keyval"));
    CHECK(names(K->get(it, key, NULL, &flag), "attribute_val"));
    CHECK(names(K->get(it, key, &value, NULL), "flag"));
    OK(K->free(&it));
}

static void all_uses_fail(object it, int key) {
    int flag = -1, variable = key;
    void *value = &flag;
    FAILS(K->get(it, key, &value, &flag), MPI_ERR_KEYVAL);
    CHECK(value == &flag);
    FAILS(set(it, key, 'z'), MPI_ERR_KEYVAL);
    FAILS(K->delete(it, key), MPI_ERR_KEYVAL);
    FAILS(K->free_keyval(&variable), MPI_ERR_KEYVAL);
    CHECK(variable == key);
}

static void row_06_freeing_invalidates_the_variable_and_the_key_outlives_it(void) {
    object first = K->make(), second = K->make();
    int key = new_key(NULL, log_delete, NULL), variable = key;
    OK(set(first, key, 'a'));
    OK(set(second, key, 'b'));
    OK(K->free_keyval(&variable));
    CHECK(variable == MPI_KEYVAL_INVALID && logged(""));
    OK(K->free(&first));
    CHECK(logged("-a") && get(second, key) == 'b');
    OK(K->delete(second, key));
    CHECK(logged("-b"));
    all_uses_fail(second, key);
    OK(K->free(&second));
}

static void row_07_a_freed_key_works_while_attached(void) {
    object first = K->make(), second = K->make();
    int key = attach(first, 'a', NULL, log_delete, NULL);
    CHECK(get(first, key) == 'a' && get(second, key) == 0);
    OK(set(first, key, 'b')); // Its only attribute is replaced, and the key must survive that.
    OK(set(second, key, 'c'));
    OK(K->delete(first, key));
    CHECK(logged("-a-b") && get(second, key) == 'c');
    OK(K->free(&first));
    OK(K->free(&second));
    CHECK(logged("-c"));
}

static void row_08_freeing_an_attached_key_again_changes_only_the_variable(void) {
    object it = K->make();
    int key = attach(it, 'a', NULL, log_delete, NULL);
    for (int again = 0; again < 3; again++) {
        int variable = key;
        OK(K->free_keyval(&variable));
        CHECK(variable == MPI_KEYVAL_INVALID && get(it, key) == 'a');
    }
    OK(K->free(&it));
    CHECK(logged("-a"));
}

static void row_09_a_dead_key_stays_dead(void) {
    object it = K->make();
    int dead = attach(it, 'a', NULL, NULL, NULL);
    CHECK(get(it, dead) == 'a');
    OK(K->delete(it, dead));
    all_uses_fail(it, dead);
    for (int newer = 0; newer < 300; newer++) CHECK(attach(it, 'b', NULL, NULL, NULL) != dead);
    all_uses_fail(it, dead);
    OK(K->free(&it));
}

static void row_10_foreign_invalid_and_predefined_keys_are_refused(void) {
    object it = K->make();
    for (int other = COMM; other <= TYPE; other++) {
        if (kinds[other].null == K->null) continue;
        int key;
        OK(kinds[other].create_keyval(NULL, NULL, &key, NULL));
        all_uses_fail(it, key);
        OK(kinds[other].free_keyval(&key));
    }
    const int never_given[] = {MPI_KEYVAL_INVALID, -1, 1, 500, 508, 606, INT32_MAX, INT32_MIN};
    for (int i = 0; i < 8; i++) all_uses_fail(it, never_given[i]);

    int own = K == &kinds[WIN] ? MPI_WIN_BASE : MPI_TAG_UB, variable = own;
    all_uses_fail(it, K == &kinds[WIN] ? MPI_TAG_UB : MPI_WIN_BASE);
    if (K == &kinds[TYPE]) all_uses_fail(it, own);
    FAILS(set(it, own, 'a'), MPI_ERR_KEYVAL);
    FAILS(K->delete(it, own), MPI_ERR_KEYVAL);
    FAILS(K->free_keyval(&variable), MPI_ERR_KEYVAL);
    CHECK(variable == own);
    OK(K->free(&it));
}

static void row_11_deleting_what_is_not_set_succeeds(void) {
    object it = K->make();
    int key = new_key(NULL, log_delete, NULL);
    OK(K->delete(it, key));
    OK(set(it, key, 'a'));
    OK(K->delete(it, key));
    OK(K->delete(it, key));
    CHECK(logged("-a"));
    OK(K->free_keyval(&key));
    OK(K->free(&it));
}

static int predefined(object from, int key) {
    int *value, found;
    OK(K->get(from, key, &value, &found));
    CHECK(found);
    return *value;
}

static void row_22_predefined_keys_are_on_every_communicator(void) {
    MPI_Comm split = make_comm(), all[] = {MPI_COMM_WORLD, MPI_COMM_SELF, split};
    int class;
    MPI_Add_error_class(&class);
    for (int i = 0; i < 3; i++) {
        CHECK(predefined(all[i], MPI_TAG_UB) >= 32767);
        CHECK(predefined(all[i], MPI_IO) == MPI_ANY_SOURCE);
        CHECK(predefined(all[i], MPI_HOST) == MPI_PROC_NULL);
        CHECK((predefined(all[i], MPI_WTIME_IS_GLOBAL) | 1) == 1);
        CHECK(predefined(all[i], MPI_APPNUM) == 0);
        CHECK(predefined(all[i], MPI_UNIVERSE_SIZE) == 3);
        CHECK(predefined(all[i], MPI_LASTUSEDCODE) >= class && class > MPI_ERR_LASTCODE);
    }
    int largest = predefined(split, MPI_TAG_UB), sent = 7, got = 0;
    OK(MPI_Sendrecv(&sent, 1, MPI_INT, 0, largest, &got, 1, MPI_INT, 0, largest, MPI_COMM_SELF,
                    MPI_STATUS_IGNORE));
    CHECK(got == sent);
    MPI_Comm_free(&split);
}

// It runs before any other keyval is made, so the number is the same in every run.
static void row_26_keyval_numbers_are_per_rank_and_repeatable(void) {
    int rank, shared = new_key(NULL, NULL, NULL), private = MPI_KEYVAL_INVALID;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(shared == 1024);
    if (rank == 0) {
        private = new_key(NULL, NULL, NULL);
        OK(set(MPI_COMM_WORLD, shared, 'a'));
    }
    MPI_Bcast(&private, 1, MPI_INT, 0, MPI_COMM_WORLD);
    CHECK(private == 1025 && get(MPI_COMM_WORLD, shared) == (rank == 0 ? 'a' : 0));
    if (rank != 0) all_uses_fail(MPI_COMM_WORLD, private);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        OK(K->delete(MPI_COMM_WORLD, shared));
        OK(K->free_keyval(&private));
    }
    OK(K->free_keyval(&shared));
}

static void mpi_1_and_later_calls_share_their_keys(void) {
    int key, found;
    void *value;
    OK(MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, &key, NULL));
    OK(MPI_Comm_set_attr(MPI_COMM_SELF, key, &key));
    OK(MPI_Attr_get(MPI_COMM_SELF, key, &value, &found));
    CHECK(found && value == &key);
    OK(MPI_Attr_delete(MPI_COMM_SELF, key));
    OK(MPI_Comm_free_keyval(&key));
}

// Enough keys and objects for look-ups to collide in a cache, and for handles to be used again.
static void look_ups_stay_true_among_many_keys_and_objects(void) {
    enum { KEYS = 300, OBJECTS = 5 };
    static int keys[KEYS];
    for (int k = 0; k < KEYS; k++) keys[k] = new_key(NULL, NULL, NULL);
    for (int round = 0; round < 3; round++) {
        object all[OBJECTS];
        for (int o = 0; o < OBJECTS; o++) all[o] = K->make();
        for (int o = 0; o < OBJECTS; o++)
            for (int k = round; k < KEYS; k += 3) OK(set(all[o], keys[k], 'a' + (o + k) % 26));
        for (int o = 0; o < OBJECTS; o++) {
            for (int k = 0; k < KEYS; k++)
                CHECK(get(all[o], keys[k]) == (k % 3 == round ? 'a' + (o + k) % 26 : 0));
            OK(K->free(&all[o]));
        }
    }
    for (int k = 0; k < KEYS; k++) OK(K->free_keyval(&keys[k]));
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    RUN_ON(COMM, row_04_and_row_31_errors_go_to_self_or_else_world);
    return_errors();
    RUN_ON(COMM, row_26_keyval_numbers_are_per_rank_and_repeatable);
    RUN_ON_ALL(row_01_null_callbacks_are_accepted);
    RUN_ON_ALL(row_02_null_pointers_are_named);
    RUN_ON_ALL(row_06_freeing_invalidates_the_variable_and_the_key_outlives_it);
    RUN_ON_ALL(row_07_a_freed_key_works_while_attached);
    RUN_ON_ALL(row_08_freeing_an_attached_key_again_changes_only_the_variable);
    RUN_ON_ALL(row_09_a_dead_key_stays_dead);
    RUN_ON_ALL(row_10_foreign_invalid_and_predefined_keys_are_refused);
    RUN_ON_ALL(row_11_deleting_what_is_not_set_succeeds);
    RUN_ON(COMM, row_22_predefined_keys_are_on_every_communicator);
    RUN_ON(MPI_1, row_22_predefined_keys_are_on_every_communicator);
    RUN_ON(MPI_1, mpi_1_and_later_calls_share_their_keys);
    RUN_ON(COMM, look_ups_stay_true_among_many_keys_and_objects);
    RUN_ON(TYPE, look_ups_stay_true_among_many_keys_and_objects);
    MPI_Finalize();
    if (rank == 0) puts("ok");
    return 0;
}
