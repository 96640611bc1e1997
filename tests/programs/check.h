// CHECK(condition) ends the rank, and with it the job, naming the condition that failed.
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) \
    do { \
        if (!(condition)) { \
            printf("FAIL %s:%d: %s\n", __FILE__, __LINE__, #condition); \
            fflush(stdout); \
            exit(1); \
        } \
    } while (0)

#endif
