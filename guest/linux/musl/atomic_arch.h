/* musl builds its other atomic operations on these. They are plain, so that no thread loses its turn
   inside the C library but by waiting. */
#define a_cas a_cas
static inline int a_cas(volatile int *place, int expected, int value) {
  int old = *place;
  if (old == expected) *place = value;
  return old;
}

#define a_cas_p a_cas_p
static inline void *a_cas_p(volatile void *place, void *expected, void *value) {
  void *old = *(void *volatile *)place;
  if (old == expected) *(void *volatile *)place = value;
  return old;
}

#define a_barrier() ((void)0)
#define a_crash __builtin_trap
#define a_ctz_64 __builtin_ctzll
#define a_clz_64 __builtin_clzll
