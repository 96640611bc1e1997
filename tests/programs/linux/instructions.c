// ranks: 1
// What narrowing rewrites, and what the compiler leaves to its library.
#define _GNU_SOURCE
#include <complex.h>
#include <errno.h>
#include <execinfo.h>
#include <fenv.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <wasm_simd128.h>

#include "../check.h"

#if !defined(__linux__) || !defined(__LP64__)
#error "a rank is a 64-bit Linux process"
#endif

#define TRY_ATOMICS(type) \
    do { \
        static _Atomic type cells[3]; \
        _Atomic type *volatile cell = &cells[1]; \
        type expected = 5; \
        atomic_store(cell, -3); \
        CHECK(atomic_fetch_add(cell, 10) == -3 && atomic_fetch_sub(cell, 1) == 7); \
        CHECK(atomic_fetch_or(cell, 3) == 6 && atomic_fetch_and(cell, 13) == 7); \
        CHECK(atomic_fetch_xor(cell, 9) == 5 && atomic_exchange(cell, -9) == 12); \
        CHECK(!atomic_compare_exchange_strong(cell, &expected, 1) && expected == -9); \
        CHECK(atomic_compare_exchange_strong(cell, &expected, 2) && atomic_load(cell) == 2); \
        CHECK(cells[0] == 0 && cells[2] == 0); \
    } while (0)

static void atomics_of_every_width_work(void)
{
    static _Thread_local volatile int own = 5;
    TRY_ATOMICS(signed char);
    TRY_ATOMICS(short);
    TRY_ATOMICS(int);
    TRY_ATOMICS(long);
    atomic_thread_fence(memory_order_seq_cst);
    CHECK(++own == 6);
}

static void lanes_are_loaded_and_stored(void)
{
    int cells[4] = {1, 2, 3, 4}, *volatile cell = cells;
    v128_t vector = wasm_v128_load32_lane(cell + 3, wasm_v128_load32_splat(cell), 2);
    wasm_v128_store32_lane(cell + 1, vector, 2);
    CHECK(cells[1] == 4);
    wasm_v128_store(cell, wasm_i32x4_add(vector, wasm_v128_load64_zero(cell)));
    CHECK(cells[0] == 2 && cells[1] == 5 && cells[2] == 4 && cells[3] == 1);
}

static void nothing_may_be_copied_to_null(void)
{
    char *volatile null = NULL;
    volatile size_t nothing = 0;
    CHECK(memcpy(null, null, nothing) == NULL && memset(null, 0, nothing) == NULL);
}

static void wide_and_complex_numbers_compute(void)
{
    volatile __int128 wide = (__int128)1 << 100;
    CHECK(wide % 1000 == 376 && wide / 1024 * 1024 == wide);
    volatile long double third = 1.0L / 3, minus_zero = -0.0L, undefined = NAN;
    CHECK(third < 0.34L && -third < -0.33L && minus_zero == 0 && third >= third);
    CHECK(!(undefined < 1) && !(undefined >= 1) && undefined != undefined);
    volatile double complex z = 1 + 2 * I, huge = 1e300 + 1e300 * I, endless = CMPLX(INFINITY, NAN);
    volatile float complex single = 3 - I;
    CHECK(cabs(z / (3 - I) * z - (-1.3 + 0.9 * I)) < 1e-15 && huge / huge == 1);
    CHECK(isinf(cabs(endless * z)) && z / endless == 0 && single / single == 1);
}

static void fresh_and_reused_memory_is_zero(void)
{
    for (size_t size = 1000; size < 5 << 20; size *= 3) {
        char *volatile block = calloc(size, 1);
        CHECK(block[0] == 0 && memcmp(block, block + 1, size - 1) == 0);
        free(memset(block, 1, size));
    }
    char *mapped = mmap(NULL, 5000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapped[4999] = 7;
    mapped = mremap(mapped, 5000, 50000, MREMAP_MAYMOVE);
    CHECK(mapped[4999] == 7 && mapped[49999] == 0 && munmap(mapped, 50000) == 0);
    // A mapping that has shrunk is freed too, so its room is used again.
    for (int round = 0; round < 64; round++) {
        char *next = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (round == 0) mapped = next;
        CHECK(labs(next - mapped) < 32 << 20 && mremap(next, 1 << 20, 4096, 0) == next);
        CHECK(munmap(next, 4096) == 0);
    }
    mapped = mmap(NULL, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapped[2 * 4096] = 7;
    CHECK(munmap(mapped, 2 * 4096) == 0 && munmap(mapped, 2 * 4096) == 0);
    char *other = mmap(NULL, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(other != mapped && mapped[2 * 4096] == 7);
    CHECK(mmap(NULL, 1, PROT_WRITE, MAP_SHARED, 1, 0) == MAP_FAILED && errno == ENOSYS);
}

static void glibc_has_lent_its_own(void)
{
    void *frames[4];
    srand(42);
    CHECK(rand() == 71876166 && rand() == 708592740);
    CHECK(strcmp(basename("a/b/"), "") == 0 && backtrace(frames, 4) == 0);
    fexcept_t flags;
    CHECK(feraiseexcept(FE_INVALID) == 0 && fegetexceptflag(&flags, FE_ALL_EXCEPT) == 0);
    CHECK(flags == FE_INVALID && feenableexcept(FE_DIVBYZERO) == -1);
}

// As Numerical Recipes gives an array its first index.
static void a_base_may_lie_below_all_memory(void)
{
    static double values[2] = {7, 8};
    double *volatile shifted = (double *)((unsigned long)values - 5000000 * sizeof(double));
    CHECK(shifted[5000001] == 8);
}

int main(void)
{
    atomics_of_every_width_work();
    lanes_are_loaded_and_stored();
    nothing_may_be_copied_to_null();
    wide_and_complex_numbers_compute();
    fresh_and_reused_memory_is_zero();
    glibc_has_lent_its_own();
    a_base_may_lie_below_all_memory();
    puts("ok");
}
