
// The arguments of the calls that spawn. It follows fortran_support.c.

// The COMMON block of MPI_ARGV_NULL and MPI_ARGVS_NULL.
char wasmpi_no_arguments_[2];

// Within a binding that has these two arguments.
#define IS_ROOT wasmpi_is_root(*(int *)root, *(int *)comm)

static int *errcodes_of(int *codes) {
    return codes == &wasmpi_sentinels_.errcodes_ignore ? MPI_ERRCODES_IGNORE : codes;
}

static bool is_blank(const char *text, size_t length) {
    while (length > 0 && text[length - 1] == ' ') length--;
    return length == 0;
}

// One block of `pointers` words, with room after them for so many strings.
static void **new_strings(size_t pointers, size_t strings, size_t length) {
    void **block = calloc(1, pointers * sizeof *block + strings * (length + 1) + 1);
    if (!block) _FortranAReportFatalUserError("no memory is left for an MPI call", NULL, 0);
    return block;
}

static void *to_c_commands(const char *commands, size_t length, int count) {
    if (count < 0) return NULL;
    void **list = new_strings(count, count, length);
    for (int i = 0; i < count; i++)
        list[i] = to_c((char *)(list + count) + i * (length + 1), commands + i * length, length, false);
    return list;
}

// Each of the `count` rows ends at a blank string. Returns a list for each.
static void *to_c_arguments(const char *table, size_t length, int count) {
    if (table == wasmpi_no_arguments_ || table == wasmpi_no_arguments_ + 1 || count < 0) return NULL;
    size_t strings = 0, step = count * length;
    for (int row = 0; row < count; row++)
        for (const char *text = table + row * length; !is_blank(text, length); text += step) strings++;
    void **lists = new_strings(2 * count + strings, strings, length), **next = lists + count;
    char *copy = (char *)(next + count + strings);
    for (int row = 0; row < count; row++, next++) {
        lists[row] = next;
        for (const char *text = table + row * length; !is_blank(text, length); text += step) {
            *next++ = to_c(copy, text, length, false);
            copy += length + 1;
        }
    }
    return lists;
}
