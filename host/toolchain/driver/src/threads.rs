//! What the link of a program that creates threads needs. Any other gets none of it.

use wasmpi_passes::{Module, TURN, unwind};

/// The functions for which guest/threads/c has a `__wrap_` of its own.
const WRAPPED: &str = "__wasmpi_run_program __wasmpi_syscall __set_thread_area __clone __unmapself \
    __wasmpi_turn __wasmpi_await __wasmpi_wake __wasmpi_thread_number \
    pthread_create __pthread_create pthread_join thrd_join \
    pthread_mutex_lock pthread_mutex_trylock pthread_mutex_timedlock mtx_lock mtx_trylock \
    mtx_timedlock pthread_cond_wait cnd_wait pthread_barrier_wait pthread_spin_lock \
    pthread_spin_trylock pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_tryrdlock \
    pthread_rwlock_trywrlock sem_wait sem_trywait sem_getvalue pthread_tryjoin_np pthread_testcancel";

/// Whether the linker has kept the C library's way to start one.
pub fn are_created_by(module: &Module) -> bool {
    ["__pthread_create", "pthread_create"].iter().any(|name| module.function_named(name).is_some())
}

/// For wasm-ld. `sdk` is the folder of wasm64's SDK.
pub fn arguments(sdk: &str) -> impl Iterator<Item = String> {
    let library = ["--whole-archive", &format!("{sdk}/lib/libthreads.a"), "--no-whole-archive"]
        .map(String::from);
    let wraps = WRAPPED.split_whitespace().map(|name| format!("--wrap={name}"));
    let exports = unwind::SYMBOLS.into_iter().chain([TURN]).map(|name| format!("--export={name}"));
    library.into_iter().chain(wraps).chain(exports)
}
