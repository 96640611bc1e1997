//! Written for the mpi crate: a ring, a reduction, an attribute, a file and an exit code.

use std::process::ExitCode;
use std::sync::atomic::{AtomicU32, Ordering};

use mpi::attribute::CommAttribute;
use mpi::collective::SystemOperation;
use mpi::point_to_point::send_receive;
use mpi::traits::*;

static DROPS: AtomicU32 = AtomicU32::new(0);

#[derive(Clone)]
struct Label(String);

impl CommAttribute for Label {
    const CLONE_ON_DUP: bool = true;
}

impl Drop for Label {
    fn drop(&mut self) {
        DROPS.fetch_add(1, Ordering::Relaxed);
    }
}

fn main() -> ExitCode {
    let universe = mpi::initialize().expect("MPI starts");
    let world = universe.world();
    let (rank, size) = (world.rank(), world.size());

    let neighbour = |step| world.process_at_rank((rank + size + step) % size);
    let (received, _): (i32, _) = send_receive(&rank, &neighbour(1), &neighbour(-1));
    let mut sum = 0;
    world.all_reduce_into(&received, &mut sum, SystemOperation::sum());

    let mut first = world.duplicate();
    first.set_attr(Label(std::fs::read_to_string("Cargo.toml").expect("it is readable")));
    let second = first.duplicate();
    assert!(second.get_attr::<Label>().is_some_and(|label| label.0.starts_with("[package]")));
    drop((first, second));

    if rank == 0 {
        println!("sum {sum}, {} labels dropped", DROPS.load(Ordering::Relaxed));
    }
    std::env::args().nth(1).map_or(0, |code| code.parse::<u8>().expect("an exit code")).into()
}
