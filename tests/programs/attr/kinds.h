// Lets one test case run on communicators, windows and datatypes, and logs its callbacks.
#pragma once
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "../check.h"

typedef void *object;
typedef int copy_function(object, int, void *, void *, void *, int *);
typedef int delete_function(object, int, void *, void *);

struct kind {
    const char *name;
    object null;
    object (*make)(void);
    int (*dup)(object, object *); // Windows have none.
    int (*free)(object *);
    int (*create_keyval)(copy_function *, delete_function *, int *, void *);
    int (*free_keyval)(int *);
    int (*set)(object, int, void *);
    int (*get)(object, int, void *, int *);
    int (*delete)(object, int);
};

static object make_comm(void) {
    MPI_Comm comm;
    CHECK(MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &comm) == MPI_SUCCESS);
    return comm;
}

static object make_win(void) {
    MPI_Win win;
    CHECK(MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win) == MPI_SUCCESS);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    return win;
}

static object make_type(void) {
    MPI_Datatype type;
    CHECK(MPI_Type_contiguous(2, MPI_INT, &type) == MPI_SUCCESS);
    return type;
}

// In the standard ABI every handle is a pointer, so the calls of all kinds have one shape.
#define KIND(name, null, make, ...) {name, null, make, CALLS(__VA_ARGS__)}
#define CALLS(dup, free, create_keyval, free_keyval, set, get, delete) \
    (void *)dup, (void *)free, (void *)create_keyval, free_keyval, (void *)set, (void *)get, \
        (void *)delete

enum { COMM, WIN, TYPE, MPI_1, KINDS };
static const struct kind kinds[KINDS] = {
    KIND("communicator", MPI_COMM_NULL, make_comm, MPI_Comm_dup, MPI_Comm_free,
         MPI_Comm_create_keyval, MPI_Comm_free_keyval, MPI_Comm_set_attr, MPI_Comm_get_attr,
         MPI_Comm_delete_attr),
    KIND("window", MPI_WIN_NULL, make_win, NULL, MPI_Win_free, MPI_Win_create_keyval,
         MPI_Win_free_keyval, MPI_Win_set_attr, MPI_Win_get_attr, MPI_Win_delete_attr),
    KIND("datatype", MPI_DATATYPE_NULL, make_type, MPI_Type_dup, MPI_Type_free,
         MPI_Type_create_keyval, MPI_Type_free_keyval, MPI_Type_set_attr, MPI_Type_get_attr,
         MPI_Type_delete_attr),
    KIND("MPI-1", MPI_COMM_NULL, make_comm, MPI_Comm_dup, MPI_Comm_free, MPI_Keyval_create,
         MPI_Keyval_free, MPI_Attr_put, MPI_Attr_get, MPI_Attr_delete),
};

// The kind that the running case tests.
static const struct kind *K = &kinds[COMM];

#define OK(call) CHECK((call) == MPI_SUCCESS)
#define FAILS(call, class) CHECK(class_of(call) == (class))

static inline int class_of(int code) {
    int class;
    OK(MPI_Error_class(code, &class));
    return class;
}

// Values are letters. The log has "+a" for each copy callback on 'a', and "-a" for each delete.
static char log_text[256];

static inline void note(char what, void *value) {
    size_t length = strlen(log_text);
    CHECK(length + 2 < sizeof log_text);
    sprintf(log_text + length, "%c%c", what, (char)(intptr_t)value);
}

// Whether this is what was logged since the last time.
static inline int logged(const char *expected) {
    int same = strcmp(log_text, expected) == 0;
    if (!same) printf("logged \"%s\", expected \"%s\"\n", log_text, expected);
    log_text[0] = 0;
    return same;
}

// A keyval's extra state: null, or the code that its callbacks return.
static inline int log_copy(object old, int key, void *extra, void *in, void *out, int *flag) {
    note('+', in);
    *(void **)out = (void *)((intptr_t)in - 'a' + 'A');
    *flag = 1;
    return extra ? *(int *)extra : MPI_SUCCESS;
}

static inline int log_delete(object from, int key, void *value, void *extra) {
    note('-', value);
    return extra ? *(int *)extra : MPI_SUCCESS;
}

static inline int new_key(copy_function *copy, delete_function *delete, void *extra) {
    int key;
    OK(K->create_keyval(copy, delete, &key, extra));
    return key;
}

static inline int set(object on, int key, char letter) {
    return K->set(on, key, (void *)(intptr_t)letter);
}

// The letter, or 0 if the attribute is not set.
static inline char get(object from, int key) {
    void *value;
    int found = -1;
    OK(K->get(from, key, &value, &found));
    CHECK(found == 0 || found == 1);
    return found ? (char)(intptr_t)value : 0;
}

// Sets a letter under a new key that goes when the attribute and its copies do.
static inline int attach(object on, char letter, copy_function *copy, delete_function *delete,
                         void *extra) {
    int key = new_key(copy, delete, extra), alias = key;
    OK(set(on, key, letter));
    OK(K->free_keyval(&alias));
    return key;
}

static inline void run_case(const char *name, void (*test)(void), int kind) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    K = &kinds[kind];
    if (rank == 0) printf("%s: %s\n", name, K->name);
    test();
    CHECK(logged(""));
}

#define RUN_ON(kind, test) run_case(#test, test, kind)
#define RUN_ON_ALL(test) \
    for (int kind = 0; kind < KINDS; kind++) RUN_ON(kind, test)
#define RUN_ON_DUPLICABLE(test) \
    for (int kind = 0; kind < KINDS; kind++) \
        if (kinds[kind].dup) RUN_ON(kind, test)

static inline void return_errors(void) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}
