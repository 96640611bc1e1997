// What stands in for guest/threads in a program that creates none.

#include <stdio.h>

#include "internal.h"

int __wasmpi_turn_holds;

void __wasmpi_turn(bool must_end) {}
void __wasmpi_wake(const int *word) {}
int __wasmpi_thread_number(void) { return 0; }

void __wasmpi_await(const int *word, enum need why, const int *culprit) {
  fputs("wasmpi: the rank waits for another thread, and has none\n", stderr);
  __builtin_trap();
}
