//! Keeps an idle worker awake for some milliseconds, while another runs a rank.
//!
//! On a crowded hypervisor, waking a core takes longer than a rank spins. Two ranks that take turns would
//! then put each other to sleep at every message. A worker on standby yields, so it takes its core from
//! no other thread. But it would get it back later than one that is woken, so on a busy machine it sleeps.

use crate::sync::AtomicU32;
use crate::sync::Ordering::Relaxed;

/// Some 4 ms.
const MOST_YIELDS: u32 = 1 << 13;
/// A yield that takes this many nanoseconds has let another thread run.
const SLOW_YIELD: u64 = 200_000;
const MOST_SKIPPED: u32 = 4096;

#[derive(Default)]
pub struct Standby {
    workers: AtomicU32,
    /// How many more times a worker sleeps at once.
    skips: AtomicU32,
    /// What that was last set to. It grows fourfold with each slow yield, and halves with each success.
    backoff: AtomicU32,
}

impl Standby {
    /// Calls `look` until it finds something, for as long as `is_worthwhile` with so many on standby.
    #[cold]
    pub fn wait<T>(
        &self,
        clock: impl Fn() -> u64,
        is_worthwhile: impl Fn(u32) -> bool,
        look: impl Fn() -> Option<T>,
    ) -> Option<T> {
        if self.skips.fetch_update(Relaxed, Relaxed, |skips| skips.checked_sub(1)).is_ok() {
            return None;
        }
        self.workers.fetch_add(1, Relaxed);
        let (mut found, backoff) = (None, self.backoff.load(Relaxed));
        for _ in (0..MOST_YIELDS).take_while(|_| is_worthwhile(self.workers.load(Relaxed))) {
            let before = clock();
            std::thread::yield_now();
            if clock() - before > SLOW_YIELD {
                self.skips.store(backoff, Relaxed);
                self.backoff.store((4 * backoff + 1).min(MOST_SKIPPED), Relaxed);
                break;
            }
            found = look();
            if found.is_some() {
                self.backoff.store(backoff / 2, Relaxed);
                break;
            }
        }
        self.workers.fetch_sub(1, Relaxed);
        found
    }
}
