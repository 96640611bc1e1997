// The atomic operations on objects of more than 8 bytes, which are libatomic's on Linux.

#include <string.h>

#include "internal.h"

// The compiler keeps these names for itself.
#define DEFINE(result, name, ...) \
  result wide_##name(__VA_ARGS__) __asm__("__atomic_" #name); \
  WEAK result wide_##name(__VA_ARGS__)

DEFINE(bool, is_lock_free, size_t size, void *place) { return size <= 8; }

DEFINE(void, load, size_t size, void *place, void *value, int order) {
  __wasmpi_turn(false);
  memcpy(value, place, size);
}

DEFINE(void, store, size_t size, void *place, void *value, int order) { memcpy(place, value, size); }

DEFINE(void, exchange, size_t size, void *place, void *value, void *old, int order) {
  char before[size];
  wide_load(size, place, before, order);
  memcpy(place, value, size);
  memcpy(old, before, size);
}

DEFINE(bool, compare_exchange, size_t size, void *place, void *expected, void *value, int success,
       int failure) {
  __wasmpi_turn(false);
  bool is_expected = memcmp(place, expected, size) == 0;
  is_expected ? memcpy(place, value, size) : memcpy(expected, place, size);
  return is_expected;
}

DEFINE(__int128, load_16, __int128 *place, int order) { return __wasmpi_turn(false), *place; }
DEFINE(void, store_16, __int128 *place, __int128 value, int order) { *place = value; }

DEFINE(__int128, exchange_16, __int128 *place, __int128 value, int order) {
  return wide_exchange(16, place, &value, &value, order), value;
}

DEFINE(bool, compare_exchange_16, __int128 *place, void *expected, __int128 value, int success,
       int failure) {
  return wide_compare_exchange(16, place, expected, &value, success, failure);
}
