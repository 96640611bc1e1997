/* The file mode mask. */
#include_next <sys/stat.h>

#ifndef WASMPI_SYS_STAT_H
#define WASMPI_SYS_STAT_H

#include <__wasmpi_posix.h>

__WASMPI_EXTERN mode_t umask(mode_t);

#endif
