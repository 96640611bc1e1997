// Integers that have one size where they are and another where they go: arrays of handles, the
// addresses of MPI-1, and arguments of a kind that the standard does not give them.
//
// Compiled Fortran calls the wasmpi_ functions, so they must keep their parameters.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Noreturn void _FortranAReportFatalUserError(const char *message, const char *file, int line);

enum direction { INPUT = 1, OUTPUT = 2, BOTH = INPUT | OUTPUT };

// A copy of the program's integers, which lasts for one call. Other threads run while that blocks.
static _Thread_local struct conversion {
    struct conversion *earlier;
    char *original;
    int count, original_size, size;
    enum direction direction;
    _Alignas(int64_t) char copy[];
} *latest;

static int64_t load(const void *place, int size) {
    if (size == 4) return *(const int32_t *)place;
    if (size == 8) return *(const int64_t *)place;
    return size == 2 ? *(const int16_t *)place : *(const int8_t *)place;
}

static void store(void *place, int size, int64_t value) {
    if (size == 4) *(int32_t *)place = value;
    else if (size == 8) *(int64_t *)place = value;
    else memcpy(place, &value, size);
}

// Ends the program unless an integer of this size can hold the value.
void wasmpi_require_fit(int64_t value, int size) {
    if (load(&value, size) == value) return;
    char message[128];
    snprintf(message, sizeof message, "%lld does not fit in the INTEGER(KIND=%d) of an MPI call",
             (long long)value, size);
    _FortranAReportFatalUserError(message, NULL, 0);
}

// The conversion that made this copy, if it is one.
static struct conversion *conversion_at(const void *copy) {
    struct conversion *found = latest;
    while (found && found->copy != copy) found = found->earlier;
    return found;
}

// Returns the integers with `size` bytes each, until the matching wasmpi_restore_integers.
void *wasmpi_convert_integers(void *original, int count, int original_size, int size,
                              enum direction direction) {
    // A profiling wrapper that declares the wrong kind may be handing on what it was given.
    struct conversion *given = conversion_at(original);
    bool is_ready = given && given->size == size && given->original_size == original_size;
    if (count < 0 || is_ready) count = 0;
    struct conversion *made = malloc(sizeof *made + (size_t)count * size);
    if (!made) _FortranAReportFatalUserError("no memory is left for an MPI call", NULL, 0);
    *made = (struct conversion){latest, original, count, original_size, size, direction};
    latest = made;
    for (size_t i = 0; i < (size_t)count; i++) {
        int64_t value = load(made->original + i * original_size, original_size);
        if (direction & INPUT) wasmpi_require_fit(value, size);
        store(made->copy + i * size, size, value);
    }
    return count > 0 ? made->copy : original;
}

// Ends the latest conversion.
void wasmpi_restore_integers(void) {
    struct conversion *done = latest;
    for (size_t i = 0; done->direction & OUTPUT && i < (size_t)done->count; i++) {
        int64_t value = load(done->copy + i * done->size, done->size);
        char *place = done->original + i * done->original_size;
        wasmpi_require_fit(value, done->original_size);
        // A call may be promised more room than there is, if it does not use it.
        if (load(place, done->original_size) != value) store(place, done->original_size, value);
    }
    latest = done->earlier;
    free(done);
}

// The lengths of arrays, each from one argument. The others are in fortran_lengths.rs.
int wasmpi_length_given(const int *count) { return *count; }

// A callback may have declared an address-sized result as a default INTEGER. It is handed a
// variable with this in its upper half, which only such a callback leaves there.
#define UNWRITTEN ((int64_t)0x5EC7A5ED << 32)

// What a callback stored in a variable that held `before`, whichever size it gave it.
static int64_t stored_value(int64_t before, int64_t after) {
    return before >> 32 == after >> 32 ? (int32_t)after : after;
}

