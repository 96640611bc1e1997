//! Splitting a communicator.
//!
//! One rank gathers all colours and keys, and sends each rank its new groups as runs. Only that
//! rank ever holds a table of all ranks, and regular splits cost it a few words a member.

use super::{deliver, hints};
use crate::edge::memory::with_capacity;
use crate::prelude::*;

/// Ordered as the new groups are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    colour: i32,
    /// It is in the group of an intercommunicator that the gathering rank is not in.
    far: bool,
    key: i32,
    rank: u32,
}

/// The caller's new communicator, without a handle, or `None` if it is in none.
pub fn split(comm: &Rc<Comm>, colour: i32, key: i32) -> Result<Option<Rc<Comm>>> {
    let channel = comm.announce(NO_ROOT);
    let far = comm.remote.as_ref().is_some_and(|remote| remote.member(0) < comm.group.member(0));
    let own = Entry { colour, far, key, rank: comm.rank };
    let reply = progress::block_on(async {
        if own.rank == 0 && !far { gather(&channel, own).await } else { ask(&channel, own).await }
    })?;
    // The reply is empty, or the number of words of the caller's group, then both groups.
    let Some((&length, words)) = reply.split_first() else { return Ok(None) };
    let (local, remote) = words.split_at(length as usize);
    let group = |words| Rc::new(Group::from_words(words));
    Ok(Some(channel.child(group(local), comm.is_inter().then(|| group(remote)))))
}

/// The channel between the gathering rank's group and one of the two.
fn toward(channel: &Channel, far: bool) -> Channel {
    if far { channel.clone() } else { channel.local() }
}

async fn ask(channel: &Channel, own: Entry) -> Result<Vec<u32>> {
    let (channel, request) = (toward(channel, own.far), [own.colour, own.far.into(), own.key]);
    channel.send(0, Span::of(&request)).await;
    channel.link(0).receive_words().await
}

async fn gather(channel: &Channel, own: Entry) -> Result<Vec<u32>> {
    let comm = &channel.comm;
    let everyone = comm.size() + comm.remote.as_ref().map_or(0, |remote| remote.size());
    let mut entries = with_capacity(everyone as usize)?;
    entries.push(own);
    for _ in 1..everyone {
        let mut request = [0; 3];
        let rank = channel.receive_any(Span::of_mut(&mut request)).await.label;
        entries.push(Entry { colour: request[0], far: request[1] != 0, key: request[2], rank });
    }
    entries.sort_unstable();

    let mut own_reply = Vec::new();
    for alike in entries.chunk_by(|a, b| a.colour == b.colour) {
        let (near, far) = alike.split_at(alike.partition_point(|entry| !entry.far));
        let exists = alike[0].colour != MPI_UNDEFINED
            && !(comm.is_inter() && (near.is_empty() || far.is_empty()));
        let words = |entries: &[Entry], parent: &Group| -> Vec<u32> {
            entries
                .iter()
                .map(|entry| parent.member(entry.rank))
                .collect::<Group>()
                .words()
                .collect()
        };
        let (near_words, far_words) = (words(near, &comm.group), words(far, comm.peers()));
        for (side, local, remote) in
            [(near, &near_words, &far_words), (far, &far_words, &near_words)]
        {
            let reply = if exists {
                [&[local.len() as u32], &local[..], remote].concat()
            } else {
                Vec::new()
            };
            for &entry in side {
                if entry == own {
                    own_reply.clone_from(&reply);
                } else {
                    toward(channel, entry.far).send(entry.rank, Span::of(&reply)).await;
                }
            }
        }
    }
    Ok(own_reply)
}

pub fn comm_split(comm: CommHandle, color: i32, key: i32, newcomm: Out<CommHandle>) -> Result {
    let comm = comm.get()?;
    ensure!(
        color >= 0 || color == MPI_UNDEFINED,
        MPI_ERR_ARG,
        "color is {color}, but must be MPI_UNDEFINED or not negative"
    );
    deliver(split(&comm, color, key)?, newcomm)
}

/// Ranks are bound to no hardware.
pub fn comm_split_type(
    comm: CommHandle,
    split_type: i32,
    key: i32,
    info: InfoHandle,
    newcomm: Out<CommHandle>,
) -> Result {
    let (comm, hints) = (comm.get()?, info.get()?);
    let node = host::node_of(host::placement().rank) as i32;
    let by_memory = hints.get("mpi_hw_resource_type") == Some(b"mpi_shared_memory");
    let colour = match split_type {
        MPI_COMM_TYPE_SHARED => node,
        MPI_COMM_TYPE_HW_GUIDED | MPI_COMM_TYPE_RESOURCE_GUIDED if by_memory => node,
        MPI_COMM_TYPE_RESOURCE_GUIDED => {
            let set = hints
                .get("mpi_pset_name")
                .and_then(|name| crate::objects::session::process_set(name).ok());
            set.map_or(MPI_UNDEFINED, |set| set.member(0) as i32)
        }
        MPI_COMM_TYPE_HW_GUIDED | MPI_COMM_TYPE_HW_UNGUIDED | MPI_UNDEFINED => MPI_UNDEFINED,
        _ => {
            return Err(error!(
                MPI_ERR_ARG,
                "split_type is {split_type}, which is not a split type"
            ));
        }
    };
    deliver(split(&comm, colour, key)?.inspect(|comm| hints::apply(comm, &hints)), newcomm)
}
