// What the generated Fortran bindings stand on: the sentinels, strings and callbacks.
// common/table/src/fortran/wrappers.rs puts fortran_names.c and fortran_integers.c before it, and the
// bindings after.

int wasmpi_errhandler_use_fortran(MPI_Errhandler errhandler);
void wasmpi_check_integers(void *integers, int count);
void *wasmpi_begin_section(void *descriptor, int usage, void **stage);
void wasmpi_end_section(void *stage, int request, int window);
int wasmpi_length_peers(const int *comm);
int wasmpi_length_sources(const int *comm);
int wasmpi_length_destinations(const int *comm);

// Default INTEGERs as C's handles or addresses, until the matching `narrow`.
static void *widen(void *integers, int count, enum direction direction) {
    if (sizeof(void *) == sizeof(int)) return integers;
    wasmpi_check_integers(integers, count);
    return wasmpi_convert_integers(integers, count, sizeof(int), sizeof(void *), direction);
}

static void narrow(void) {
    if (sizeof(void *) != sizeof(int)) wasmpi_restore_integers();
}

// The COMMON blocks of mpif.h.
struct {
    int bottom, in_place, buffer_automatic, unweighted, weights_empty, errcodes_ignore;
} wasmpi_sentinels_;
MPI_Fint wasmpi_status_ignore_[MPI_F_STATUS_SIZE], wasmpi_statuses_ignore_[MPI_F_STATUS_SIZE];

static void *choice(void *buffer) {
    if (buffer == &wasmpi_sentinels_.bottom) return MPI_BOTTOM;
    if (buffer == &wasmpi_sentinels_.in_place) return MPI_IN_PLACE;
    return buffer == &wasmpi_sentinels_.buffer_automatic ? MPI_BUFFER_AUTOMATIC : buffer;
}

bool wasmpi_misplaces_address(void *buffer, int datatype, int start, int end);
bool wasmpi_is_root(int root, int comm);

// The dummy arguments that are given other INTEGERs than they declare. One that declares default ones
// has a positive number, and any other a negative one. The toolchain replaces this list, which ends
// with 0, when it links a program that has any.
__attribute__((weak)) int wasmpi_misdeclared_buffers[1];

// Likewise, those that get INTEGER(8)s from one call, and from another default INTEGERs with a datatype
// that the link does not know.
__attribute__((weak)) int wasmpi_doubtful_buffers[1];

static bool is_listed(const volatile int *list, int dummy) {
    while (*list && *list != dummy) list++;
    return *list;
}

// Ends the program if a datatype puts an MPI_AINT on a buffer's default INTEGERs, which lie from byte
// `start` to `end`. `count` may be null, and `root` is unless the buffer counts only there. Compiled
// Fortran calls this, so it must keep its parameters.
void wasmpi_check_addresses(void *buffer, const int *datatypes, const int *count, const int *root,
                            const int *comm, int datatype_count, int dummy, int start, int end) {
    buffer = choice(buffer);
    if (buffer == MPI_IN_PLACE || (count && *count <= 0)) return;
    if (root && !wasmpi_is_root(*root, *comm)) return;
    bool is_doubtful = is_listed(wasmpi_doubtful_buffers, dummy);
    bool holds_default_integers = is_listed(wasmpi_misdeclared_buffers, dummy) == (dummy < 0);
    if (!is_doubtful && !holds_default_integers) return;
    const char *fault = is_doubtful
        ? "the datatype has an MPI_AINT, of 8 bytes, and this buffer is given default INTEGERs by some "
          "calls and INTEGER(8)s by others. Give each kind a procedure of its own, or compile with -m32"
        : "the datatype has an MPI_AINT, of 8 bytes, where the buffer has a default INTEGER. "
          "Declare that INTEGER(KIND=MPI_ADDRESS_KIND), or compile with -m32";
    for (int i = 0; i < datatype_count; i++)
        if (wasmpi_misplaces_address(buffer, datatypes[i], start, end))
            _FortranAReportFatalUserError(fault, NULL, 0);
}

static MPI_Status *status_of(void *status) {
    bool ignored = status == wasmpi_status_ignore_ || status == wasmpi_statuses_ignore_;
    return ignored ? MPI_STATUS_IGNORE : status;
}

static int *weights_of(int *weights) {
    if (weights == &wasmpi_sentinels_.unweighted) return MPI_UNWEIGHTED;
    return weights == &wasmpi_sentinels_.weights_empty ? MPI_WEIGHTS_EMPTY : weights;
}

// A count or an index of MPI_UNDEFINED stays as it is.
static void count_from_one(int *indices, int count) {
    for (int i = 0; i < count; i++) indices[i] += indices[i] != MPI_UNDEFINED;
}

#define LONGEST_STRING MPI_MAX_LIBRARY_VERSION_STRING

// The room to offer C for a string of this length. 0 asks only how long the string is.
static int with_zero(int length) {
    return length <= 0 ? length : length < LONGEST_STRING ? length + 1 : LONGEST_STRING;
}

static char *to_c(char *copy, const char *text, size_t length, bool keep_leading_blanks) {
    while (length > 0 && text[length - 1] == ' ') length--;
    while (length > 0 && *text == ' ' && !keep_leading_blanks) text++, length--;
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

static void to_fortran(char *text, size_t length, const char *string) {
    size_t kept = strnlen(string, length);
    memcpy(text, string, kept);
    memset(text + kept, ' ', length - kept);
}

// The callbacks of a generalized request or of a data representation, with their extra state.
struct callbacks {
    void *functions[3];
    MPI_Aint state;
    // The program's own, which may be smaller than it should.
    void *variable;
    int variable_size;
};

static struct callbacks *keep(void *first, void *second, void *third, MPI_Aint *state) {
    struct conversion *converted = conversion_at(state);
    void *variable = converted ? (void *)converted->original : state;
    int size = converted ? converted->original_size : sizeof *state;
    struct callbacks *kept = malloc(sizeof *kept);
    if (kept) *kept = (struct callbacks){{first, second, third}, *state, variable, size};
    return kept;
}

// The standard passes the value that was given. Programs written on MPICH or Open MPI count on
// getting the variable itself, which they do while it still holds that value.
static bool is_current(struct callbacks *kept) {
    return load(kept->variable, kept->variable_size) == kept->state;
}

// A variable that is too small is stood in for by `copy`, which has its value.
static MPI_Aint *state_of(struct callbacks *kept, MPI_Aint *copy) {
    if (kept->variable_size != sizeof(MPI_Aint)) return copy;
    return is_current(kept) ? kept->variable : &kept->state;
}

static void take_state(struct callbacks *kept, MPI_Aint before, MPI_Aint copy) {
    if (copy == before) return;
    int64_t value = stored_value(before, copy);
    wasmpi_require_fit(value, kept->variable_size);
    if (is_current(kept)) store(kept->variable, kept->variable_size, value);
    else kept->state = value;
}

// Calls one of the kept subroutines, whose last argument is its error code, and gives that code.
// Among the other arguments, `state` is the extra state.
#define CALL(callbacks_, index, parameters, ...) \
    ({ \
        struct callbacks *kept = callbacks_; \
        MPI_Aint before = kept->state, copy = before, *state = state_of(kept, &copy); \
        int code = MPI_SUCCESS; \
        ((void (*) parameters)kept->functions[index])(__VA_ARGS__, &code); \
        take_state(kept, before, copy); \
        code; \
    })

static int query_request(void *callbacks, MPI_Status *status) {
    return CALL(callbacks, 0, (MPI_Aint *, MPI_Status *, int *), state, status);
}

static int free_request(void *callbacks) {
    int outcome = CALL(callbacks, 1, (MPI_Aint *, int *), state);
    free(callbacks);
    return outcome;
}

static int cancel_request(void *callbacks, int complete) {
    return CALL(callbacks, 2, (MPI_Aint *, int *, int *), state, &complete);
}

static int fortran_MPI_Grequest_start(void *query, void *release, void *cancel, MPI_Aint *state,
                                      MPI_Request *request) {
    struct callbacks *kept = keep(query, release, cancel, state);
    if (!kept) return MPI_ERR_NO_MEM;
    int code = PMPI_Grequest_start(query_request, free_request, cancel_request, kept, request);
    if (code != MPI_SUCCESS) free(kept);
    return code;
}

// It stands for no conversion, and is never called.
static void bind_mpi_conversion_fn_null(void *memory, void *datatype, void *count, void *file,
                                        void *position, void *state, int *ierror) {
    *ierror = MPI_SUCCESS;
}
#undef MPI_CONVERSION_FN_NULL
EXPORT(MPI_CONVERSION_FN_NULL, mpi_conversion_fn_null)
ALIAS(mpi_conversion_fn_null_c_, bind_mpi_conversion_fn_null)

#define CONVERSION(name, Count, index) \
    static int name(void *memory, MPI_Datatype datatype, Count count, void *file, \
                    MPI_Offset position, void *callbacks) { \
        return CALL(callbacks, index, \
                    (void *, int *, Count *, void *, MPI_Offset *, MPI_Aint *, int *), memory, \
                    &(int){(uintptr_t)datatype}, &count, file, &position, state); \
    }
CONVERSION(convert_read, int, 0)
CONVERSION(convert_written, int, 1)
CONVERSION(convert_read_c, MPI_Count, 0)
CONVERSION(convert_written_c, MPI_Count, 1)

static int file_extent(MPI_Datatype datatype, MPI_Aint *extent, void *callbacks) {
    int64_t result = UNWRITTEN;
    int outcome = CALL(callbacks, 2, (int *, void *, MPI_Aint *, int *),
                       &(int){(uintptr_t)datatype}, &result, state);
    *extent = stored_value(UNWRITTEN, result);
    return outcome;
}

#define REGISTER_DATAREP(form) \
    static int fortran_MPI_Register_datarep##form(const char *name, void *read, void *write, \
                                                  void *extent, MPI_Aint *state) { \
        struct callbacks *kept = keep(read, write, extent, state); \
        if (!kept) return MPI_ERR_NO_MEM; \
        void *none = bind_mpi_conversion_fn_null; \
        int code = PMPI_Register_datarep##form(name, read == none ? NULL : convert_read##form, \
                                               write == none ? NULL : convert_written##form, \
                                               file_extent, kept); \
        if (code != MPI_SUCCESS) free(kept); \
        return code; \
    }
REGISTER_DATAREP()
REGISTER_DATAREP(_c)

// The compiler cannot see that this does nothing, which is its purpose.
static void bind_mpi_f_sync_reg(void *buffer) {}
EXPORT(MPI_F_SYNC_REG, mpi_f_sync_reg)
ALIAS(mpi_f_sync_reg_f08ts_, bind_mpi_f_sync_reg)

// A status has the same bits in every binding.
static void bind_mpi_status_f2f08_f08(MPI_Status *from, MPI_Status *to, int *ierror) {
    *to = *from;
    if (ierror) *ierror = MPI_SUCCESS;
}
EXPORT_F08(mpi_status_f2f08_f08)
ALIAS(mpi_status_f082f_f08_, bind_mpi_status_f2f08_f08)

// The operators of mpi_f08's handles.
#define COMPARE(kind) \
    int wasmpi_same_##kind##_(int *a, int *b) { return *a == *b; } \
    int wasmpi_other_##kind##_(int *a, int *b) { return *a != *b; }

#define SIZEOF(type, bytes) \
    void mpi_sizeof_##type##_(void *object, int *size, int *ierror) { \
        *size = bytes; \
        if (ierror) *ierror = MPI_SUCCESS; \
    }
