//! Initialization, sessions and process management (MPI 5.0, chapter 11).

mod leaks;
mod ports;
mod session;
mod spawn;

pub use ports::*;
pub use session::*;
pub use spawn::*;

use crate::objects::call::{WORLD, World};
use crate::objects::errhandler::Errhandler;
use crate::objects::{attributes, comm};
use crate::prelude::*;

/// The levels of thread support, lowest first.
pub const THREAD_LEVELS: [(i32, &str); 4] = [
    (MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"),
    (MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"),
    (MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"),
    (MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"),
];

/// The world's. Every level works, so each is granted as it is asked for.
static THREAD_LEVEL: Global<Cell<i32>> = Global(Cell::new(MPI_THREAD_SINGLE));
/// The highest that the world or any session was granted.
pub static HIGHEST_THREAD_LEVEL: Global<Cell<i32>> = Global(Cell::new(MPI_THREAD_SINGLE));
/// The thread that initialized MPI.
pub static MAIN_THREAD: Global<Cell<u32>> = Global(Cell::new(0));
/// The open sessions, and the world while it is alive.
static USERS: Global<Cell<u32>> = Global(Cell::new(0));

fn begin_use() {
    USERS.set(USERS.get() + 1);
    call::set_active(true);
}

fn end_use() {
    progress::advance();
    USERS.set(USERS.get() - 1);
    if USERS.get() == 0 {
        if findings::checking() {
            leaks::report_leaks();
            attributes::report_leaks();
            crate::check::loans::end_all();
        }
        call::set_active(false);
    }
}

/// It communicates nothing, so a rank need not wait for the others to start.
pub fn init(_argc: usize, _argv: usize) -> Result {
    ensure!(WORLD.get() == World::Unborn, MPI_ERR_OTHER, "MPI can be initialized only once");
    WORLD.set(World::Alive);
    MAIN_THREAD.set(progress::threads::current());
    comm::create_predefined();
    begin_use();
    Ok(())
}

pub fn init_thread(argc: usize, argv: usize, required: i32, provided: Out<i32>) -> Result {
    init(argc, argv)?;
    let enough = THREAD_LEVELS.iter().find(|level| level.0 >= required);
    THREAD_LEVEL.set(enough.map_or(MPI_THREAD_MULTIPLE, |level| level.0));
    HIGHEST_THREAD_LEVEL.update(|level| level.max(THREAD_LEVEL.get()));
    query_thread(provided)
}

pub fn finalize() -> Result {
    ensure!(WORLD.get() == World::Alive, MPI_ERR_OTHER, "MPI_Finalize needs an earlier MPI_Init");
    let deleted = attributes::finalize();
    CommHandle(MPI_COMM_WORLD).get()?.synchronize();
    end_use();
    WORLD.set(World::Finalized);
    comm::destroy_predefined();
    // No handler is left to call, and a failed delete callback should not end the job.
    deleted.map_err(|error| error.on(&Target::with_handler(CommHandle::NULL, Errhandler::Return)))
}

pub fn initialized(flag: Out<bool>) -> Result {
    flag.set(WORLD.get() != World::Unborn);
    Ok(())
}

pub fn finalized(flag: Out<bool>) -> Result {
    flag.set(WORLD.get() == World::Finalized);
    Ok(())
}

pub fn query_thread(provided: Out<i32>) -> Result {
    provided.set(THREAD_LEVEL.get());
    Ok(())
}

pub fn is_thread_main(flag: Out<bool>) -> Result {
    flag.set(progress::threads::current() == MAIN_THREAD.get());
    Ok(())
}

/// The names of ports and the ranks that are spawned belong to one process.
fn require_one_process() -> Result {
    let job::Placement { size, local_size, .. } = *host::placement();
    let name = call::procedure().name;
    ensure!(
        local_size == size,
        MPI_ERR_UNSUPPORTED_OPERATION,
        "{name} needs all ranks in one process, so it cannot be used with --cluster"
    );
    Ok(())
}

/// It ends the whole job, whatever the communicator.
pub fn abort(_comm: CommHandle, code: i32) -> Result {
    Finding::new("abort", format!("the program aborted the job with error code {code}"))
        .fail(Some(code))
}

pub fn comm_disconnect(comm: Out<CommHandle>) -> Result {
    comm::COMMS.get(comm.get())?.synchronize();
    crate::communicator::comm_free(comm)
}
