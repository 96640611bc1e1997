// ranks: 2
// When callbacks run, in what order, and what they may do, by row of docs/attributes.md.
#include "kinds.h"

static int rank;

// A code of the program's own, which must come back unchanged.
static int refusal;

static int attach_logging(object on, char letter, int *code) {
    return attach(on, letter, log_copy, log_delete, code);
}

static void row_12_setting_over_a_value_deletes_it_and_makes_the_newest(void) {
    object it = K->make();
    int first = attach_logging(it, 'a', NULL);
    attach_logging(it, 'b', NULL);
    OK(set(it, first, 'c'));
    CHECK(logged("-a") && get(it, first) == 'c');
    OK(K->free(&it));
    CHECK(logged("-c-b"));
}

static void expect_copied(MPI_Comm made, int key, int copied) {
    CHECK(get(made, key) == (copied ? 'A' : 0));
    OK(MPI_Comm_free(&made));
    CHECK(logged(copied ? "+a-A" : ""));
}

static void row_13_only_duplication_copies_on_communicators(void) {
    MPI_Comm comm = make_comm(), made, alone, inter;
    MPI_Request request;
    MPI_Group group;
    int key = attach_logging(comm, 'a', NULL);
    MPI_Comm_group(comm, &group);
#define MAKES(call, copied) OK(call); expect_copied(made, key, copied)
    MAKES(MPI_Comm_dup(comm, &made), 1);
    MAKES(MPI_Comm_dup_with_info(comm, MPI_INFO_NULL, &made), 1);
    OK(MPI_Comm_idup(comm, &made, &request));
    MAKES(MPI_Wait(&request, MPI_STATUS_IGNORE), 1);
    OK(MPI_Comm_idup_with_info(comm, MPI_INFO_NULL, &made, &request));
    MAKES(MPI_Wait(&request, MPI_STATUS_IGNORE), 1);
    MAKES(MPI_Comm_split(comm, 0, 0, &made), 0);
    MAKES(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made), 0);
    MAKES(MPI_Comm_create(comm, group, &made), 0);
    MAKES(MPI_Comm_create_group(comm, group, 0, &made), 0);
    MAKES(MPI_Cart_create(comm, 1, (int[]){2}, (int[]){0}, 0, &made), 0);

    MPI_Comm_split(comm, rank, 0, &alone);
    OK(set(alone, key, 'b'));
    OK(MPI_Intercomm_create(alone, 0, comm, 1 - rank, 0, &inter));
    CHECK(get(inter, key) == 0);
    OK(set(inter, key, 'a'));
    MAKES(MPI_Comm_dup(inter, &made), 1);
    MAKES(MPI_Intercomm_merge(inter, rank, &made), 0);

    MPI_Win win;
    OK(MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, comm, &win));
    OK(MPI_Win_free(&win));
    CHECK(logged(""));
    MPI_Group_free(&group);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&alone);
    MPI_Comm_free(&comm);
    CHECK(logged("-a-b-a"));
}

static void row_13_only_duplication_copies_on_datatypes(void) {
    MPI_Datatype type = make_type(), made[3];
    int key = attach_logging(type, 'a', NULL);
    OK(MPI_Type_contiguous(1, type, &made[0]));
    OK(MPI_Type_create_resized(type, 0, 8, &made[1]));
    OK(MPI_Type_dup(type, &made[2]));
    CHECK(get(made[0], key) == 0 && get(made[1], key) == 0 && get(made[2], key) == 'A');
    for (int i = 0; i < 3; i++) MPI_Type_free(&made[i]);
    MPI_Type_free(&type);
    CHECK(logged("+a-A-a"));
}

static void row_14_idup_copies_before_it_returns(void) {
    MPI_Comm comm = make_comm(), copy;
    MPI_Request request;
    int early = attach_logging(comm, 'a', NULL);
    // Rank 1 has not even started when rank 0 returns.
    if (rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    OK(MPI_Comm_idup(comm, &copy, &request));
    CHECK(logged("+a"));
    if (rank == 0) MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    OK(set(comm, early, 'b'));
    int late = attach_logging(comm, 'c', NULL);
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(get(copy, early) == 'A' && get(copy, late) == 0);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
    CHECK(logged("-a-A-c-b"));
}

// Sets 'a', 'b' and 'c' in that order, which is not the order of their keys.
static object make_abc(copy_function *copy) {
    object it = K->make();
    int keys[3];
    for (int i = 0; i < 3; i++) keys[i] = new_key(copy, log_delete, NULL);
    for (int i = 0; i < 3; i++) OK(set(it, keys[(i + 1) % 3], 'a' + i));
    for (int i = 0; i < 3; i++) OK(K->free_keyval(&keys[i]));
    return it;
}

static void row_15_copies_are_made_oldest_first(void) {
    object it = make_abc(log_copy), copy;
    OK(K->dup(it, &copy));
    CHECK(logged("+a+b+c"));
    OK(K->free(&copy));
    OK(K->free(&it));
    CHECK(logged("-C-B-A-c-b-a"));

    it = make_abc((copy_function *)MPI_COMM_DUP_FN);
    OK(K->dup(it, &copy));
    OK(K->free(&copy));
    OK(K->free(&it));
    CHECK(logged("-c-b-a-c-b-a"));
}

static void row_16_deletion_is_newest_first(void) {
    object it = make_abc(NULL);
    OK(K->free(&it));
    CHECK(logged("-c-b-a") && it == K->null);
}

static void row_17_a_failed_copy_rolls_back(void) {
    object it = K->make(), copy = it;
    int code = refusal;
    attach_logging(it, 'a', NULL);
    // The roll-back goes on past a delete callback that fails.
    attach(it, 'b', (copy_function *)MPI_COMM_DUP_FN, log_delete, NULL);
    attach(it, 'c', (copy_function *)MPI_COMM_DUP_FN, log_delete, &code);
    int failing = attach_logging(it, 'd', &code);
    attach_logging(it, 'e', NULL);
    CHECK(K->dup(it, &copy) == refusal);
    CHECK(logged("+a+d-c-b-A") && copy == K->null && get(it, failing) == 'd');
    code = MPI_SUCCESS;
    OK(K->free(&it));
    CHECK(logged("-e-d-c-b-a"));
}

static void row_17_a_copy_may_fail_on_one_rank_or_in_idup(void) {
    MPI_Comm comm = make_comm(), copy;
    int code = rank == 0 ? refusal : MPI_SUCCESS;
    attach(comm, 'a', log_copy, NULL, &code);
    CHECK(MPI_Comm_dup(comm, &copy) == code && (copy == MPI_COMM_NULL) == (rank == 0));
    if (rank != 0) OK(MPI_Comm_free(&copy));

    MPI_Request request;
    code = refusal;
    copy = comm;
    CHECK(MPI_Comm_idup(comm, &copy, &request) == refusal && copy == MPI_COMM_NULL);
    OK(MPI_Barrier(comm));
    OK(MPI_Comm_free(&comm));
    CHECK(logged("+a+a"));
}

static void row_18_a_failed_delete_keeps_the_old_value(void) {
    object it = K->make();
    int code = refusal, key = attach_logging(it, 'a', &code);
    attach_logging(it, 'b', NULL);
    CHECK(set(it, key, 'c') == refusal && get(it, key) == 'a');
    code = -12345; // Not even an MPI error code.
    CHECK(K->delete(it, key) == -12345 && get(it, key) == 'a');
    code = MPI_SUCCESS;
    OK(K->free(&it));
    CHECK(logged("-a-a-b-a"));
}

static void row_19_a_failed_delete_stops_a_free(void) {
    object it = K->make(), before = it;
    int code = refusal, older = attach_logging(it, 'a', NULL);
    int failing = attach_logging(it, 'b', &code), newer = new_key(NULL, log_delete, NULL);
    OK(set(it, newer, 'c'));
    CHECK(K->free(&it) == refusal && it == before && logged("-c-b"));
    CHECK(get(it, older) == 'a' && get(it, failing) == 'b' && get(it, newer) == 0);
    code = MPI_SUCCESS;
    OK(K->free(&it));
    CHECK(logged("-b-a"));
    OK(K->free_keyval(&newer));
}

static int inspect(object from, int key, void *value, void *extra) {
    int size;
    MPI_Group group;
    CHECK(from == *(object *)extra && get(from, key) == (char)(intptr_t)value);
    if (K == &kinds[TYPE]) {
        OK(MPI_Type_size(from, &size));
        CHECK(size == 2 * sizeof(int));
    } else {
        OK(K == &kinds[WIN] ? MPI_Win_get_group(from, &group) : MPI_Comm_group(from, &group));
        MPI_Group_size(group, &size);
        MPI_Group_free(&group);
        CHECK(size == 2);
    }
    return log_delete(from, key, value, NULL);
}

static void row_23_a_delete_callback_sees_its_object_and_old_value(void) {
    object it = K->make(), handle = it;
    int key = new_key(NULL, inspect, &handle);
    OK(set(it, key, 'a'));
    OK(set(it, key, 'b'));
    OK(K->delete(it, key));
    OK(set(it, key, 'c'));
    OK(K->free(&it));
    CHECK(logged("-a-b-c"));
    OK(K->free_keyval(&key));
}

static void row_24_a_datatype_is_deleted_with_its_last_reference(void) {
    MPI_Datatype base = make_type(), handle = base, first, second, outer;
    attach(base, 'a', NULL, inspect, &handle);
    OK(MPI_Type_vector(2, 1, 2, base, &first));
    OK(MPI_Type_create_struct(1, (int[]){1}, (MPI_Aint[]){0}, &base, &second));
    OK(MPI_Type_contiguous(3, second, &outer));
    attach_logging(second, 'b', NULL);
    attach_logging(outer, 'c', NULL);
    OK(MPI_Type_free(&base));
    OK(MPI_Type_free(&first));
    OK(MPI_Type_free(&second));
    CHECK(base == MPI_DATATYPE_NULL && logged(""));
    OK(MPI_Type_free(&outer));
    CHECK(logged("-c-b-a"));
}

static int reduce_and_free(object from, int key, void *value, void *inner) {
    int sum;
    OK(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, *(MPI_Comm *)inner));
    CHECK(sum == 1);
    note('-', value);
    return MPI_Comm_free(inner);
}

static int delete_sibling(object from, int key, void *value, void *sibling) {
    note('-', value);
    return K->delete(from, *(int *)sibling);
}

static int free_own_key(object from, int key, void *value, void *extra) {
    note('-', value);
    return extra && *(int *)extra ? K->free_keyval(extra) : MPI_SUCCESS;
}

static int set_sibling(object from, int key, void *value, void *extra) {
    note('-', value);
    attach_logging(from, 'n', NULL);
    return MPI_SUCCESS;
}

static void row_25_a_delete_callback_may_call_mpi(void) {
    object it = K->make();
    MPI_Comm inner = make_comm();
    int inner_key;
    MPI_Comm_create_keyval(NULL, (void *)log_delete, &inner_key, NULL);
    MPI_Comm_set_attr(inner, inner_key, (void *)'i');
    MPI_Comm_free_keyval(&inner_key);

    attach_logging(it, 'a', NULL);
    int sibling = attach_logging(it, 'b', NULL), own = new_key(NULL, free_own_key, &own), key = own;
    attach(it, 'c', NULL, reduce_and_free, &inner);
    attach(it, 'd', NULL, set_sibling, NULL);
    attach(it, 'e', NULL, delete_sibling, &sibling);
    OK(set(it, key, 'f'));
    OK(set(it, key, 'g'));
    CHECK(logged("-f") && own == MPI_KEYVAL_INVALID && get(it, key) == 'g');
    OK(K->free(&it));
    CHECK(logged("-g-e-b-d-n-c-i-a") && inner == MPI_COMM_NULL);
}

static int later;

// Deletes its own attribute, which is its key's last reference, and a later one. Adds another.
static int meddle(object old, int key, void *extra, void *in, void *out, int *flag) {
    log_copy(old, key, NULL, in, out, flag);
    OK(MPI_Barrier(MPI_COMM_WORLD));
    OK(K->delete(old, key));
    OK(K->delete(old, later));
    attach_logging(old, 'n', NULL);
    return MPI_SUCCESS;
}

static void row_25_a_copy_callback_may_call_mpi(void) {
    object it = K->make(), copy;
    int key = attach(it, 'a', meddle, log_delete, NULL);
    later = attach_logging(it, 'b', NULL);
    attach_logging(it, 'c', NULL);
    OK(K->dup(it, &copy));
    CHECK(logged("+a-a-b+c") && get(copy, key) == 'A');
    OK(K->free(&copy));
    OK(K->free(&it));
    CHECK(logged("-C-A-n-c"));
}

static int dup_inner(object old, int key, void *extra, void *in, void *out, int *flag) {
    *flag = 1;
    return MPI_Comm_dup(in, out);
}

static int free_inner(object from, int key, void *value, void *extra) {
    return MPI_Comm_free((MPI_Comm *)&value);
}

static void row_25_a_copy_callback_may_duplicate_an_inner_communicator(void) {
    MPI_Comm outer = make_comm(), inner = make_comm(), copy, inner_copy;
    MPI_Request request;
    int key = new_key(dup_inner, free_inner, NULL), letter = attach_logging(inner, 'a', NULL);
    int found, sum;
    OK(MPI_Comm_set_attr(outer, key, inner));
    OK(MPI_Comm_idup(outer, &copy, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_Comm_get_attr(copy, key, &inner_copy, &found));
    CHECK(found && get(inner_copy, letter) == 'A');
    OK(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, inner_copy));
    OK(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, copy));
    OK(MPI_Comm_free(&copy));
    OK(MPI_Comm_free(&outer));
    CHECK(sum == 2 && logged("+a-A-a"));
    OK(MPI_Comm_free_keyval(&key));
}

static int delete_itself(object from, int key, void *value, void *extra) {
    note('-', value);
    return K->delete(from, key);
}

static int replace_itself_once(object from, int key, void *value, void *extra) {
    note('-', value);
    return (intptr_t)value == 'a' ? set(from, key, 'r') : MPI_SUCCESS;
}

static void row_27_a_callback_that_deletes_its_own_attribute_runs_once(void) {
    object it = K->make();
    int key = attach(it, 'a', NULL, delete_itself, NULL);
    OK(set(it, key, 'b')); // The key has no reference meanwhile, and must survive.
    CHECK(logged("-a") && get(it, key) == 'b');
    OK(K->delete(it, key));
    CHECK(logged("-b"));

    key = attach(it, 'a', NULL, replace_itself_once, NULL);
    OK(set(it, key, 'b'));
    CHECK(logged("-a-r") && get(it, key) == 'b');
    attach(it, 'c', NULL, delete_itself, NULL);
    OK(K->free(&it));
    CHECK(logged("-c-b"));
}

static void row_28_free_runs_callbacks_while_a_request_is_pending(void) {
    MPI_Comm comm = make_comm();
    MPI_Request request;
    int got = 0, sent = 5;
    attach_logging(comm, 'a', NULL);
    if (rank == 0) {
        OK(MPI_Irecv(&got, 1, MPI_INT, 1, 0, comm, &request));
        OK(MPI_Comm_free(&comm));
        CHECK(logged("-a"));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        CHECK(got == sent);
    } else {
        OK(MPI_Send(&sent, 1, MPI_INT, 0, 0, comm));
        OK(MPI_Comm_free(&comm));
        CHECK(logged("-a"));
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return_errors();
    MPI_Add_error_code(MPI_ERR_OTHER, &refusal);
    RUN_ON_ALL(row_12_setting_over_a_value_deletes_it_and_makes_the_newest);
    RUN_ON(COMM, row_13_only_duplication_copies_on_communicators);
    RUN_ON(TYPE, row_13_only_duplication_copies_on_datatypes);
    RUN_ON(COMM, row_14_idup_copies_before_it_returns);
    RUN_ON_DUPLICABLE(row_15_copies_are_made_oldest_first);
    RUN_ON_ALL(row_16_deletion_is_newest_first);
    RUN_ON_DUPLICABLE(row_17_a_failed_copy_rolls_back);
    RUN_ON(COMM, row_17_a_copy_may_fail_on_one_rank_or_in_idup);
    RUN_ON_ALL(row_18_a_failed_delete_keeps_the_old_value);
    RUN_ON_ALL(row_19_a_failed_delete_stops_a_free);
    RUN_ON_ALL(row_23_a_delete_callback_sees_its_object_and_old_value);
    RUN_ON(TYPE, row_24_a_datatype_is_deleted_with_its_last_reference);
    RUN_ON_ALL(row_25_a_delete_callback_may_call_mpi);
    RUN_ON_DUPLICABLE(row_25_a_copy_callback_may_call_mpi);
    RUN_ON(COMM, row_25_a_copy_callback_may_duplicate_an_inner_communicator);
    RUN_ON_ALL(row_27_a_callback_that_deletes_its_own_attribute_runs_once);
    RUN_ON(COMM, row_28_free_runs_callbacks_while_a_request_is_pending);
    MPI_Finalize();
    if (rank == 0) puts("ok");
    return 0;
}
