//! The threads that run ranks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};

use wasmpi_engine::evidence::Cause;
use wasmpi_engine::{Rank, lock};

use crate::rank;
use crate::running::Shared;

/// A rank's fiber, from its first turn to its last.
struct Task {
    future: Pin<Box<dyn Future<Output = ()> + Send>>,
    waker: Waker,
}

struct Rouser(Arc<Shared>, Rank);

impl Wake for Rouser {
    fn wake(self: Arc<Self>) {
        self.0.job.rouse(self.1);
    }
}

pub(crate) fn start(shared: &Arc<Shared>) -> std::io::Result<()> {
    let options = shared.job.options();
    let tasks: Arc<[_]> = (0..options.capacity()).map(|_| Mutex::new(None)).collect();
    (0..options.workers).try_for_each(|worker| {
        let tasks = tasks.clone();
        spawn(shared, format!("worker {worker}"), move |shared| work(shared, &tasks, worker))
    })
}

/// Starts a thread of the job. If it panics, the job ends with a report.
pub(crate) fn spawn(
    shared: &Arc<Shared>,
    name: String,
    body: impl FnOnce(&Arc<Shared>) + Send + 'static,
) -> std::io::Result<()> {
    let shared = shared.clone();
    let run = move || caught(|| body(&shared)).unwrap_or_else(|cause| shared.job.end(cause));
    std::thread::Builder::new().name(name).spawn(run).map(drop)
}

/// Turns a panic into the cause of a job's end.
pub(crate) fn caught<T>(body: impl FnOnce() -> T) -> Result<T, Cause> {
    // What the panic left half done is only read, for the report.
    catch_unwind(AssertUnwindSafe(body)).map_err(|panic| {
        let text = panic.downcast_ref().copied().or(panic.downcast_ref().map(String::as_str));
        Cause::Host(format!("wasmpi itself has a bug: {}", text.unwrap_or("it panicked")))
    })
}

fn work(shared: &Arc<Shared>, tasks: &[Mutex<Option<Task>>], worker: u32) {
    let mut suspended = None;
    while let Some(rank) = shared.job.next(worker, suspended) {
        let mut slot = lock(&tasks[rank as usize]);
        let poll =
            |task: &mut Task| task.future.as_mut().poll(&mut Context::from_waker(&task.waker));
        shared.meter.begin_turn(&shared.job);
        let state = match &mut *slot {
            Some(task) => poll(task),
            None => {
                let future = Box::pin(rank::run(shared.clone(), rank));
                let task = slot
                    .insert(Task { future, waker: Arc::new(Rouser(shared.clone(), rank)).into() });
                shared.job.host().memories.adopt(rank, || poll(task))
            }
        };
        shared.meter.charge(&shared.job, rank);
        suspended = state.is_pending().then_some(rank);
        if state.is_ready() {
            *slot = None;
        }
    }
}
