//! Making and merging intercommunicators.

use super::create::{create_with_handler, parentless, read_stringtag};
use super::deliver;
use crate::objects::comm::Purpose;
use crate::point_to_point::check_tag;
use crate::prelude::*;
use crate::progress::Link;

/// Gives each group of an intercommunicator the words of the other's first rank.
pub(super) async fn swap(channel: &Channel, words: Vec<u32>) -> Result<Vec<u32>> {
    let theirs = match channel.comm.rank {
        0 => channel.link(0).swap_words(&words).await?,
        _ => Vec::new(),
    };
    channel.broadcast_words(theirs, 0).await
}

/// Joins `local`'s group to another. Only the leader calls `find_link`, to reach the other leader.
pub(crate) fn bridge(
    local: &Rc<Comm>,
    leader: i32,
    find_link: impl FnOnce() -> Result<Link>,
) -> Result<Rc<Comm>> {
    let channel = local.announce(local.check_peer(leader, MPI_ERR_RANK)? as i32);
    let own = channel.new_context(0);
    let exchange = async || {
        let link = find_link()?;
        ensure!(
            !local.group.contains(link.peer),
            MPI_ERR_RANK,
            "remote_leader is in the local group"
        );
        let words: Vec<_> =
            [own as u32, (own >> 32) as u32].into_iter().chain(local.group.words()).collect();
        let theirs = link.swap_words(&words).await?;
        let shared =
            Group::from_words(&theirs[2..]).members().any(|member| local.group.contains(member));
        ensure!(!shared, MPI_ERR_GROUP, "the two groups have members in common");
        Ok(theirs)
    };
    // A leader that fails sends its group the error's class.
    let exchanged =
        if local.rank == leader as u32 { progress::block_on(exchange()) } else { Ok(Vec::new()) };
    let words = progress::block_on(channel.broadcast_words(
        exchanged.clone().unwrap_or_else(|it: Error| vec![it.code() as u32]),
        leader as u32,
    ))?;
    exchanged?;
    let [low, high, ref remote @ ..] = words[..] else {
        return Err(error!(words[0] as i32, "the local leader could not reach the remote group"));
    };
    let context = Purpose::Bridge.context(own ^ (u64::from(high) << 32 | u64::from(low)), []);
    Ok(local.offspring(context, local.group.clone(), Some(Rc::new(Group::from_words(remote)))))
}

/// The leaders' messages are the library's own, and match none of the program's.
fn leaders_link(seed: u64, peer: u32, tag: i32) -> Link {
    Link { context: Purpose::Bridge.context(seed, []) | 1, peer, label: 0, tag }
}

pub fn intercomm_create(
    local_comm: CommHandle,
    local_leader: i32,
    peer_comm: CommHandle,
    remote_leader: i32,
    tag: i32,
    newintercomm: Out<CommHandle>,
) -> Result {
    let local = local_comm.intra()?;
    check_tag(tag)?;
    let joined = bridge(&local, local_leader, || {
        let peer = peer_comm.get()?;
        let leader = peer.peer(remote_leader)?;
        Ok(leaders_link(peer.context, leader, tag))
    })?;
    deliver(Some(joined), newintercomm)
}

pub fn intercomm_create_from_groups(
    local_group: GroupHandle,
    local_leader: i32,
    remote_group: GroupHandle,
    remote_leader: i32,
    stringtag: Text,
    info: InfoHandle,
    errhandler: ErrhandlerHandle,
    newintercomm: Out<CommHandle>,
) -> Result {
    create_with_handler((info, errhandler), newintercomm, |target| {
        let (group, stringtag) = (local_group.get()?, read_stringtag(stringtag)?);
        if group.own_rank().is_none() || remote_group.0 == MPI_GROUP_EMPTY {
            return Ok(None);
        }
        let find_link = || {
            let remote = remote_group.get()?;
            let (exists, size) = ((remote_leader as u32) < remote.size(), remote.size());
            ensure!(
                exists,
                MPI_ERR_RANK,
                "remote_leader is {remote_leader}, but remote_group has {size} ranks"
            );
            Ok(leaders_link(stringtag, remote.member(remote_leader as u32), 0))
        };
        bridge(&parentless(group, stringtag, target), local_leader, find_link).map(Some)
    })
}

pub fn intercomm_merge(intercomm: CommHandle, high: bool, newintracomm: Out<CommHandle>) -> Result {
    let comm = intercomm.get()?;
    let (local, remote) = (&comm.group, comm.check_inter()?);
    let channel = comm.announce(NO_ROOT);
    let other_high = progress::block_on(swap(&channel, vec![high.into()]))? == [1];
    let local_first = (high, local.member(0)) < (other_high, remote.member(0));
    let (first, second) = if local_first { (local, remote) } else { (remote, local) };
    let merged = Group::from_words(&first.words().chain(second.words()).collect::<Vec<_>>());
    deliver(Some(channel.child(Rc::new(merged), None)), newintracomm)
}
