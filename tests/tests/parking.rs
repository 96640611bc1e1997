//! Checks every interleaving of the engine's park and wake protocol with loom.
//!
//! The engine's own source files are compiled here over loom's primitives. A lost wake-up shows as a
//! deadlock of the model, and a false stall as a failed assertion.

#[allow(dead_code, reason = "the model drives only the protocol")]
#[path = "../../host/engine/src/fabric/ring.rs"]
mod ring;
#[allow(dead_code, reason = "the model drives only the protocol")]
#[path = "../../host/engine/src/scheduler/workers.rs"]
mod workers;

mod sync {
    pub use loom::hint::spin_loop;
    pub use loom::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, Ordering, fence};
    pub use loom::sync::{Condvar, Mutex, MutexGuard};
}

use std::sync::Arc;

use loom::thread;
use ring::Ring;
use sync::{AtomicBool, AtomicU32, Mutex, Ordering::Relaxed};
use workers::{Rest, Workers};

type Rank = u32;

fn lock<T>(mutex: &Mutex<T>) -> sync::MutexGuard<'_, T> {
    mutex.lock().unwrap()
}

fn model(body: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.max_branches = 10_000;
    builder.check(body);
}

/// Runs two workers until they stall. `turn` runs a rank, and returns whether it parks.
fn run_to_stall(
    workers: &Arc<Workers>,
    turn: impl Fn(&Workers, Rank) -> bool + Send + Sync + 'static,
    at_stall: impl Fn() + Send + Sync + 'static,
) {
    let workers = workers.clone();
    let work = Arc::new(move |worker| {
        while !workers.dismissed() {
            match workers.take_own(worker).or_else(|| workers.steal(worker)) {
                Some(rank) if turn(&workers, rank) => workers.park(rank),
                Some(_) => {}
                None if workers.rest(|| None) == Rest::Stalled => {
                    at_stall();
                    workers.dismiss();
                }
                None => {}
            }
        }
    });
    let other = thread::spawn({
        let work = work.clone();
        move || work(1)
    });
    work(0);
    other.join().unwrap();
}

#[test]
fn a_stolen_rank_goes_home_unless_it_is_soon_stolen_again() {
    model(|| {
        let workers = Workers::new(0..1, 2);
        let turn = |worker, take: fn(&Workers, u32) -> Option<Rank>| {
            assert_eq!(take(&workers, worker), Some(0));
            workers.enqueue(0);
        };
        turn(1, Workers::steal);
        (0..10).for_each(|_| turn(0, Workers::take_own));
        turn(1, Workers::steal);
        turn(0, Workers::take_own);
        turn(1, Workers::steal);
        turn(1, Workers::take_own);
        // Its first worker keeps it at once.
        turn(0, Workers::steal);
        turn(0, Workers::take_own);
    });
}

#[test]
fn a_rank_woken_on_its_way_to_parking_runs_again_before_any_stall() {
    model(|| {
        let (sent, finished) = (AtomicBool::new(false), Arc::new(AtomicU32::new(0)));
        let counted = finished.clone();
        let turn = move |workers: &Workers, rank| {
            if rank == 0 {
                sent.store(true, Relaxed);
                workers.wake(1);
            } else if !sent.load(Relaxed) {
                return true;
            }
            counted.fetch_add(1u32 << (8 * rank), Relaxed);
            false
        };
        let each_once = move || assert_eq!(finished.load(Relaxed), 0x0101);
        run_to_stall(&Arc::new(Workers::new(0..2, 2)), turn, each_once);
    });
}

#[test]
fn ranks_that_all_park_are_a_stall() {
    model(|| {
        let parked = Arc::new(AtomicU32::new(0));
        let counted = parked.clone();
        let turn = move |_: &Workers, _| counted.fetch_add(1, Relaxed) < 2;
        run_to_stall(&Arc::new(Workers::new(0..2, 2)), turn, move || {
            assert_eq!(parked.load(Relaxed), 2)
        });
    });
}

#[test]
fn a_rank_that_waits_for_the_outside_is_no_stall() {
    model(|| {
        let workers = Arc::new(Workers::new(0..1, 2));
        let (input, finished) =
            (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
        let outsider = thread::spawn({
            let (workers, input) = (workers.clone(), input.clone());
            move || {
                input.store(true, Relaxed);
                workers.wake(0);
            }
        });
        let (away, marked) = (AtomicBool::new(false), finished.clone());
        let turn = move |workers: &Workers, _| {
            if away.swap(false, Relaxed) {
                workers.returned();
            }
            let waits = !input.load(Relaxed);
            if waits {
                away.store(true, Relaxed);
                workers.departed();
            }
            marked.store(!waits, Relaxed);
            waits
        };
        run_to_stall(&workers, turn, move || assert!(finished.load(Relaxed)));
        outsider.join().unwrap();
    });
}

#[test]
fn a_cell_pushed_as_its_receiver_leaves_is_found_or_refused() {
    model(|| {
        let ring = Arc::new(Ring::with_slots(2));
        let sender = thread::spawn({
            let ring = ring.clone();
            move || ring.push([1, 2, 3], 8, |payload| payload.fill(9))
        });
        ring.set_open(false);
        let mut found = None;
        while ring.popped() < ring.claimed() {
            thread::yield_now();
            found = ring.pop(|header, payload| (header, payload.to_vec()));
        }
        assert_eq!(found.is_some(), sender.join().unwrap(), "nobody will look at the cell");
        assert!(found.is_none_or(|(header, payload)| header == [1, 2, 3] && payload == [9; 8]));
    });
}
