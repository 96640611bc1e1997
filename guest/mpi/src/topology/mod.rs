//! Virtual topologies and their neighbourhood collectives (MPI 5.0, chapter 8).
//!
//! Ranks are never reordered, so a topology's members are the first ranks of the old communicator.

mod balance;
mod distributed;
mod graph;
mod grid;
mod neighbourhood;

use core::any::Any;

pub use distributed::*;
pub use graph::*;
pub use grid::*;
pub use neighbourhood::*;

use crate::collective::is_strict;
use crate::prelude::*;

/// A communicator with its topology, if that is a `T`. `wanted` says what a `T` is.
fn topology_of<T: Any>(comm: CommHandle, wanted: &str) -> Result<(Rc<Comm>, Rc<T>)> {
    let comm = comm.get()?;
    match find(&comm) {
        Some(topology) => Ok((comm, topology)),
        None => Err(error!(MPI_ERR_TOPOLOGY, "the communicator has no {wanted} topology")),
    }
}

fn find<T: Any>(comm: &Comm) -> Option<Rc<T>> {
    comm.topology.borrow().clone()?.downcast().ok()
}

fn check_fits(shape: &str, nodes: u64, comm: &Comm) -> Result {
    let size = comm.size();
    let fits = nodes <= size.into();
    ensure!(fits, MPI_ERR_ARG, "the {shape} needs {nodes} ranks, but the communicator has {size}");
    Ok(())
}

/// The caller's rank in a topology of `nodes`, or `MPI_UNDEFINED`.
fn rank_among(comm: &Comm, nodes: u32) -> i32 {
    if comm.rank < nodes { comm.rank as i32 } else { MPI_UNDEFINED }
}

/// The first `nodes` ranks, if the caller is one of them.
fn leading(comm: &Comm, nodes: u32) -> Option<Rc<Group>> {
    let mut group = Group::default();
    for run in comm.group.runs() {
        group.push_run(run.first, run.stride, run.length.min(nodes - group.size()));
    }
    (comm.rank < nodes).then(|| Rc::new(group))
}

/// Begins the collective part of a constructor. All ranks must agree on the `term`.
fn announce_term(comm: &Rc<Comm>, subject: &'static str, term: &dyn Fn() -> String) -> Channel {
    if is_strict(comm) {
        comm.set_terms(|| vec![(subject, term())]);
    }
    comm.synchronize()
}

/// Makes the caller's new communicator, or the null one if it has no group.
fn attach(
    channel: &Channel,
    group: Option<Rc<Group>>,
    topology: Rc<dyn Any>,
) -> Result<CommHandle> {
    let Some(group) = group else { return Ok(CommHandle::NULL) };
    let comm = channel.child(group, None);
    comm.topology.replace(Some(topology));
    comm.publish()
}

/// Writes as many of the values as the program has room for.
fn write_some(array: Array<i32>, room: i32, values: &[i32]) -> Result {
    let room = non_negative(room, MPI_ERR_ARG)? as usize;
    array.write(&values[..values.len().min(room)])
}

/// Reads an array of ranks below `size`.
fn read_ranks(array: Array<i32>, length: usize, size: u32) -> Result<Vec<i32>> {
    let ranks = array.read(length)?;
    if let Some(index) = ranks.iter().position(|&rank| rank as u32 >= size) {
        let (name, rank) = (array.name(), ranks[index]);
        return Err(error!(MPI_ERR_RANK, "{name}[{index}] is {rank}, but there are {size} ranks"));
    }
    Ok(ranks)
}

pub fn topo_test(comm: CommHandle, status: Out<i32>) -> Result {
    status.set(match comm.get()?.topology.borrow().as_deref() {
        Some(topology) if topology.is::<Grid>() => MPI_CART,
        Some(topology) if topology.is::<Graph>() => MPI_GRAPH,
        Some(_) => MPI_DIST_GRAPH,
        None => MPI_UNDEFINED,
    });
    Ok(())
}
