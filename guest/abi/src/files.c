// What MPI-IO and spawning need from the C library's headers, which differ between the targets.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __wasi__
#include <wasi/api.h>
#endif

int wasmpi_open(const char *path, bool read, bool write, bool create, bool exclusive) {
    int direction = read && write ? O_RDWR : write ? O_WRONLY : O_RDONLY;
    int descriptor = open(path, direction | (create ? O_CREAT : 0) | (exclusive ? O_EXCL : 0), 0666);
    struct stat status;
    if (descriptor >= 0 && !write && fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(descriptor);
        errno = EISDIR;
        return -1;
    }
    return descriptor;
}

int wasmpi_error_class(int number) {
    switch (number) {
#ifdef ENOTCAPABLE
    case ENOTCAPABLE:
#endif
    case EACCES: case EPERM: return MPI_ERR_ACCESS;
    case EBUSY: case ETXTBSY: return MPI_ERR_FILE_IN_USE;
    case EDQUOT: return MPI_ERR_QUOTA;
    case EEXIST: return MPI_ERR_FILE_EXISTS;
    case EFBIG: case ENOSPC: return MPI_ERR_NO_SPACE;
    case EILSEQ: case EISDIR: case ELOOP: case ENAMETOOLONG: case ENOTDIR: return MPI_ERR_BAD_FILE;
    case ENOENT: return MPI_ERR_NO_SUCH_FILE;
    case EROFS: return MPI_ERR_READ_ONLY;
    default: return MPI_ERR_IO;
    }
}

bool wasmpi_is_directory(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *wasmpi_own_name(void) {
#ifdef __wasi__
    static char **arguments;
    size_t count, size;
    if (!arguments && __wasi_args_sizes_get(&count, &size) == 0 && count > 0 &&
        (arguments = calloc(1, count * sizeof *arguments + size)))
        (void)__wasi_args_get((uint8_t **)arguments, (uint8_t *)(arguments + count));
    return arguments ? arguments[0] : NULL;
#else
    return program_invocation_name;
#endif
}
