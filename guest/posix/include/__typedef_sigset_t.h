/* Replaces the C library's sigset_t, which has room for only eight signals. */
#ifndef WASMPI___TYPEDEF_SIGSET_T_H
#define WASMPI___TYPEDEF_SIGSET_T_H

typedef unsigned long long sigset_t;

#endif
