// ranks: 7
// Groups agree with plain lists, and every kind of communicator has the right members and its own traffic.
#include <string.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD
enum { RANKS = 7 };

static int rank;
static MPI_Group world;

typedef struct {
    int size, members[RANKS];
} List;

static int position(List list, int member) {
    for (int i = 0; i < list.size; i++)
        if (list.members[i] == member) return i;
    return MPI_UNDEFINED;
}

static MPI_Group group_of(List list) {
    MPI_Group group;
    OK(MPI_Group_incl(world, list.size, list.members, &group));
    return group;
}

// Frees the group.
static void check_group(MPI_Group group, List list) {
    int size, own, result, all[RANKS] = {0, 1, 2, 3, 4, 5, 6}, places[RANKS];
    MPI_Group expected = group_of(list);
    OK(MPI_Group_size(group, &size));
    OK(MPI_Group_rank(group, &own));
    CHECK(size == list.size && own == position(list, rank));
    CHECK((size == 0) == (group == MPI_GROUP_EMPTY));
    OK(MPI_Group_translate_ranks(world, RANKS, all, group, places));
    for (int i = 0; i < RANKS; i++) CHECK(places[i] == position(list, i));
    OK(MPI_Group_compare(group, expected, &result));
    CHECK(result == MPI_IDENT);
    OK(MPI_Group_free(&expected));
    OK(MPI_Group_free(&group));
    CHECK(group == MPI_GROUP_NULL);
}

// The same on every rank.
static unsigned draw(unsigned bound) {
    static unsigned state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 16) % bound;
}

static List random_list(void) {
    List list = {0};
    for (int tries = draw(12); tries > 0; tries--) {
        int member = draw(RANKS);
        if (position(list, member) == MPI_UNDEFINED) list.members[list.size++] = member;
    }
    return list;
}

static List select_from(List list, List other, int inside, List result) {
    for (int i = 0; i < list.size; i++)
        if ((position(other, list.members[i]) != MPI_UNDEFINED) == inside)
            result.members[result.size++] = list.members[i];
    return result;
}

static const List NOBODY, EVERYONE = {RANKS, {0, 1, 2, 3, 4, 5, 6}};

static void group_algebra(void) {
    for (int round = 0; round < 40; round++) {
        List a = random_list(), b = random_list();
        MPI_Group first = group_of(a), second = group_of(b), made;
        int result, shared = select_from(a, b, 1, NOBODY).size;
        OK(MPI_Group_union(first, second, &made));
        check_group(made, select_from(b, a, 0, a));
        OK(MPI_Group_intersection(first, second, &made));
        check_group(made, select_from(a, b, 1, NOBODY));
        OK(MPI_Group_difference(first, second, &made));
        check_group(made, select_from(a, b, 0, NOBODY));
        OK(MPI_Group_excl(world, a.size, a.members, &made));
        check_group(made, select_from(EVERYONE, a, 0, NOBODY));
        OK(MPI_Group_compare(first, second, &result));
        CHECK((result == MPI_UNEQUAL) == (shared != a.size || shared != b.size));
        check_group(first, a);
        check_group(second, b);
    }
}

static void group_ranges(void) {
    int ranges[][3] = {{6, 1, -2}, {1, 1, 9}}, bad[][3] = {{0, 3, 0}, {3, 0, 1}, {0, 7, 7}}, place;
    MPI_Group made;
    OK(MPI_Group_range_incl(world, 2, ranges, &made));
    check_group(made, (List){4, {6, 4, 2, 1}});
    OK(MPI_Group_range_excl(world, 2, ranges, &made));
    check_group(made, (List){3, {0, 3, 5}});
    OK(MPI_Group_translate_ranks(world, 1, (int[]){MPI_PROC_NULL}, MPI_GROUP_EMPTY, &place));
    CHECK(place == MPI_PROC_NULL);
    FAILS(MPI_ERR_ARG, MPI_Group_range_incl(world, 1, &bad[0], &made));
    FAILS(MPI_ERR_ARG, MPI_Group_range_incl(world, 1, &bad[1], &made));
    FAILS(MPI_ERR_RANK, MPI_Group_range_excl(world, 1, &bad[2], &made));
    FAILS(MPI_ERR_RANK, MPI_Group_incl(world, 2, (int[]){3, 3}, &made));
    FAILS(MPI_ERR_GROUP, MPI_Group_size(MPI_GROUP_NULL, &place));
}

// Hears from every peer. An intracommunicator's peers are its own members.
static void check_traffic(MPI_Comm comm, List peers) {
    MPI_Request sends[RANKS];
    MPI_Status status;
    for (int i = 0; i < peers.size; i++) OK(MPI_Isend(&rank, 1, MPI_INT, i, 0, comm, &sends[i]));
    for (int i = 0, sender; i < peers.size; i++) {
        OK(MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status));
        CHECK(sender == peers.members[status.MPI_SOURCE]);
    }
    OK(MPI_Waitall(peers.size, sends, MPI_STATUSES_IGNORE));
    OK(MPI_Barrier(comm));
}

// Frees the communicator. `remote` is empty for an intracommunicator.
static void check_comm(MPI_Comm comm, List local, List remote) {
    int own, size, inter;
    MPI_Group group;
    CHECK((comm == MPI_COMM_NULL) == (position(local, rank) == MPI_UNDEFINED));
    if (comm == MPI_COMM_NULL) return;
    OK(MPI_Comm_rank(comm, &own));
    OK(MPI_Comm_size(comm, &size));
    OK(MPI_Comm_test_inter(comm, &inter));
    CHECK(own == position(local, rank) && size == local.size && inter == (remote.size > 0));
    OK(MPI_Comm_group(comm, &group));
    check_group(group, local);
    if (inter) {
        OK(MPI_Comm_remote_size(comm, &size));
        CHECK(size == remote.size);
        OK(MPI_Comm_remote_group(comm, &group));
        check_group(group, remote);
    }
    check_traffic(comm, inter ? remote : local);
    OK(MPI_Comm_free(&comm));
    CHECK(comm == MPI_COMM_NULL);
}

static int compare(MPI_Comm a, MPI_Comm b) {
    int result;
    OK(MPI_Comm_compare(a, b, &result));
    return result;
}

static int asserts_no_any_tag(MPI_Comm comm) {
    MPI_Info used;
    char value[8];
    int length = sizeof value, found;
    OK(MPI_Comm_get_info(comm, &used));
    OK(MPI_Info_get_string(used, "mpi_assert_no_any_tag", &length, value, &found));
    OK(MPI_Info_free(&used));
    CHECK(found);
    return strcmp(value, "true") == 0;
}

static void duplicates(void) {
    MPI_Comm copies[4], stale;
    MPI_Request requests[2], sends[4];
    MPI_Info hints;
    const int numbers[] = {0, 1, 2, 3};
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    OK(MPI_Info_create(&hints));
    OK(MPI_Info_set(hints, "mpi_assert_no_any_tag", "true"));
    OK(MPI_Comm_dup_with_info(WORLD, hints, &copies[0]));
    OK(MPI_Comm_set_name(copies[0], "solver  "));
    OK(MPI_Comm_dup(copies[0], &copies[1]));
    OK(MPI_Comm_idup(WORLD, &copies[2], &requests[0]));
    OK(MPI_Comm_idup_with_info(WORLD, hints, &copies[3], &requests[1]));
    OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    for (int i = 0; i < 4; i++) OK(MPI_Isend(&numbers[i], 1, MPI_INT, rank, 0, copies[i], &sends[i]));
    for (int i = 3, number; i >= 0; i--) {
        OK(MPI_Recv(&number, 1, MPI_INT, rank, 0, copies[i], MPI_STATUS_IGNORE));
        CHECK(number == i && compare(copies[i], WORLD) == MPI_CONGRUENT);
        CHECK(asserts_no_any_tag(copies[i]) == (i == 0 || i == 3));
        OK(MPI_Comm_get_name(copies[i], name, &length));
        CHECK(strcmp(name, i == 0 ? "solver" : "") == 0 && length == (int)strlen(name));
    }
    OK(MPI_Waitall(4, sends, MPI_STATUSES_IGNORE));
    OK(MPI_Comm_get_name(WORLD, name, &length));
    CHECK(strcmp(name, "MPI_COMM_WORLD") == 0 && compare(WORLD, WORLD) == MPI_IDENT);
    OK(MPI_Comm_set_info(copies[1], hints));
    CHECK(asserts_no_any_tag(copies[1]));
    OK(MPI_Info_free(&hints));

    stale = copies[2];
    check_comm(copies[2], EVERYONE, NOBODY);
    FAILS(MPI_ERR_COMM, MPI_Comm_size(stale, &length));
    FAILS(MPI_ERR_COMM, MPI_Comm_remote_size(copies[0], &length));
    OK(MPI_Comm_disconnect(&copies[0]));
    CHECK(copies[0] == MPI_COMM_NULL);
    OK(MPI_Comm_free(&copies[1]));
    OK(MPI_Comm_free(&copies[3]));
    stale = WORLD;
    FAILS(MPI_ERR_COMM, MPI_Comm_free(&stale));
}

enum { KEYS = 3 };

// Those of `list` that have `colour`, by key and then in their old order.
static List split_of(List list, const int *colours, const int *keys, int colour) {
    List result = {0};
    for (int key = -1; key < KEYS - 1 && colour != MPI_UNDEFINED; key++)
        for (int i = 0; i < list.size; i++)
            if (colours[list.members[i]] == colour && keys[list.members[i]] == key)
                result.members[result.size++] = list.members[i];
    return result;
}

static void random_splits(MPI_Comm comm, List local, List remote) {
    for (int round = 0; round < 6; round++) {
        int colours[RANKS], keys[RANKS];
        MPI_Comm part;
        for (int i = 0; i < RANKS; i++) {
            colours[i] = draw(6) ? (int)draw(2) * 1000 : MPI_UNDEFINED;
            keys[i] = (int)draw(KEYS) - 1;
        }
        List own = split_of(local, colours, keys, colours[rank]);
        List other = split_of(remote, colours, keys, colours[rank]);
        OK(MPI_Comm_split(comm, colours[rank], keys[rank], &part));
        check_comm(part, remote.size > 0 && other.size == 0 ? NOBODY : own, other);
    }
}

static void splits(void) {
    MPI_Comm part;
    random_splits(WORLD, EVERYONE, NOBODY);
    OK(MPI_Comm_split(WORLD, 0, -rank, &part));
    CHECK(compare(part, WORLD) == MPI_SIMILAR && compare(part, MPI_COMM_SELF) == MPI_UNEQUAL);
    check_comm(part, (List){RANKS, {6, 5, 4, 3, 2, 1, 0}}, NOBODY);
    OK(MPI_Comm_split_type(WORLD, rank ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, 0, MPI_INFO_NULL, &part));
    check_comm(part, (List){rank > 0, {rank}}, NOBODY);
    FAILS(MPI_ERR_ARG, MPI_Comm_split(WORLD, -5, 0, &part));
}

static const List EVEN = {4, {6, 0, 2, 4}}, ODD = {3, {1, 3, 5}};

static void subgroups(void) {
    List own = rank % 2 ? ODD : EVEN;
    MPI_Group group = group_of(own);
    MPI_Comm made, again;
    int found;
    MPI_Request send;
    OK(MPI_Comm_create(WORLD, group, &made));
    FAILS(MPI_ERR_GROUP, MPI_Comm_create_group(made, world, 0, &again));
    check_comm(made, own, NOBODY);
    OK(MPI_Comm_create(WORLD, rank % 2 ? group : MPI_GROUP_EMPTY, &made));
    check_comm(made, ODD, NOBODY);
    // Like calls make different communicators.
    if (rank % 2) {
        OK(MPI_Comm_create_group(WORLD, group, 3, &made));
        OK(MPI_Comm_create_group(WORLD, group, 3, &again));
        OK(MPI_Isend(NULL, 0, MPI_INT, rank / 2, 8, made, &send));
        OK(MPI_Iprobe(rank / 2, 8, again, &found, MPI_STATUS_IGNORE));
        CHECK(!found);
        OK(MPI_Recv(NULL, 0, MPI_INT, rank / 2, 8, made, MPI_STATUS_IGNORE));
        OK(MPI_Wait(&send, MPI_STATUS_IGNORE));
        check_comm(again, ODD, NOBODY);
        check_comm(made, ODD, NOBODY);
    }
    OK(MPI_Group_free(&group));
}

static void intercommunicators(void) {
    int odd = rank % 2;
    List local = odd ? ODD : EVEN, remote = odd ? EVEN : ODD;
    List some = odd ? (List){1, {3}} : (List){2, {4, 6}}, others = odd ? (List){2, {4, 6}} : (List){1, {3}};
    MPI_Group group = group_of(local);
    MPI_Comm half, inter, made;
    OK(MPI_Comm_create(WORLD, group, &half));
    OK(MPI_Group_free(&group));
    // The peer communicator matters only to the leaders, ranks 2 and 5.
    MPI_Comm peer = rank == 2 || rank == 5 ? WORLD : MPI_COMM_NULL;
    OK(MPI_Intercomm_create(half, 2, peer, odd ? 2 : 5, 11, &inter));
    CHECK(compare(inter, half) == MPI_UNEQUAL);

    OK(MPI_Comm_dup(inter, &made));
    CHECK(compare(inter, made) == MPI_CONGRUENT);
    check_comm(made, local, remote);
    random_splits(inter, local, remote);
    group = group_of(some);
    OK(MPI_Comm_create(inter, group, &made));
    check_comm(made, some, others);
    OK(MPI_Comm_create(inter, odd ? group : MPI_GROUP_EMPTY, &made));
    CHECK(made == MPI_COMM_NULL);
    OK(MPI_Group_free(&group));

    OK(MPI_Intercomm_merge(inter, odd, &made));
    check_comm(made, select_from(ODD, EVEN, 0, EVEN), NOBODY);
    OK(MPI_Intercomm_merge(inter, !odd, &made));
    check_comm(made, select_from(EVEN, ODD, 0, ODD), NOBODY);
    OK(MPI_Intercomm_merge(inter, 0, &made));
    CHECK(compare(made, WORLD) == MPI_SIMILAR);
    OK(MPI_Barrier(made));
    OK(MPI_Comm_free(&made));

    // A leader's error reaches its whole group, which would otherwise wait for ever.
    CHECK(MPI_Intercomm_create(half, 0, WORLD, RANKS, 11, &made) != MPI_SUCCESS);
    check_comm(inter, local, remote);
    OK(MPI_Comm_free(&half));
}

int main(void) {
    OK(MPI_Init(NULL, NULL));
    OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
    OK(MPI_Comm_rank(WORLD, &rank));
    OK(MPI_Comm_group(WORLD, &world));
    group_algebra();
    group_ranges();
    duplicates();
    splits();
    subgroups();
    intercommunicators();
    OK(MPI_Group_free(&world));
    OK(MPI_Finalize());
    if (rank == 0) puts("ok");
    return 0;
}
