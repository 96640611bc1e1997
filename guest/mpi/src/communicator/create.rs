//! Duplicates, and communicators of a given group.

use super::{deliver, hints, inter};
use crate::handle::Kind;
use crate::info::Info;
use crate::objects::attributes;
use crate::objects::comm::{COMMS, Ordinals, Purpose};
use crate::point_to_point::check_tag;
use crate::prelude::*;

/// Gives the program its duplicate, or `MPI_COMM_NULL` if a copy callback fails.
fn deliver_duplicate(channel: &Channel, hints: &Info, newcomm: Out<CommHandle>) -> Result {
    let copy = channel.duplicate();
    copy.topology.replace(channel.comm.topology.borrow().clone());
    hints::apply(&copy, hints);
    let handle = copy.publish()?;
    let copied = attributes::copy(channel.comm.handle().0, handle.0);
    newcomm.set(if copied.is_ok() { handle } else { CommHandle::NULL });
    copied.or_else(|error| COMMS.remove(handle).and(Err(error)))
}

pub fn comm_dup(comm: CommHandle, newcomm: Out<CommHandle>) -> Result {
    deliver_duplicate(&comm.get()?.synchronize(), &Info::new(), newcomm)
}

pub fn comm_dup_with_info(comm: CommHandle, info: InfoHandle, newcomm: Out<CommHandle>) -> Result {
    let (comm, hints) = (comm.get()?, info.get()?);
    deliver_duplicate(&comm.synchronize(), &hints, newcomm)
}

pub fn comm_idup(
    comm: CommHandle,
    newcomm: Out<CommHandle>,
    request: Out<RequestHandle>,
) -> Result {
    comm_idup_with_info(comm, InfoHandle::NULL, newcomm, request)
}

pub fn comm_idup_with_info(
    comm: CommHandle,
    info: InfoHandle,
    newcomm: Out<CommHandle>,
    request: Out<RequestHandle>,
) -> Result {
    let (comm, hints) = (comm.get()?, info.get()?);
    let (channel, barrier) = comm.begin_barrier();
    if let Err(error) = deliver_duplicate(&channel, &hints, newcomm) {
        // The other ranks still need this one's part.
        task::spawn(barrier);
        request.set(RequestHandle::NULL);
        return Err(error);
    }
    Form::Nonblocking(request).run_once(&comm, async {
        barrier.await;
        Ok(())
    })
}

fn subgroup(comm: &Comm, group: GroupHandle) -> Result<Rc<Group>> {
    let group = group.get()?;
    ensure!(comm.group.includes(&group), MPI_ERR_GROUP, "group has members that are not in comm");
    Ok(group)
}

pub fn comm_create(comm: CommHandle, group: GroupHandle, newcomm: Out<CommHandle>) -> Result {
    let comm = comm.get()?;
    let group = subgroup(&comm, group)?;
    let member = group.own_rank().is_some();
    let channel = comm.synchronize();
    if !comm.is_inter() {
        return deliver(member.then(|| channel.child(group, None)), newcomm);
    }
    let remote =
        Group::from_words(&progress::block_on(inter::swap(&channel, group.words().collect()))?);
    deliver(
        (member && remote.size() > 0).then(|| channel.child(group, Some(Rc::new(remote)))),
        newcomm,
    )
}

pub fn comm_create_group(
    comm: CommHandle,
    group: GroupHandle,
    tag: i32,
    newcomm: Out<CommHandle>,
) -> Result {
    let comm = comm.intra()?;
    let group = subgroup(&comm, group)?;
    check_tag(tag)?;
    let created = group.own_rank().map(|_| {
        let call = Purpose::Subgroup.context(comm.context, group.words().chain([tag as u32]));
        let created = comm.offspring(
            Purpose::Subgroup.context(call, [comm.ordinals.next(call)]),
            group,
            None,
        );
        created.synchronize();
        created
    });
    deliver(created, newcomm)
}

/// Reads the tag that tells apart calls which have no parent communicator, as a context.
pub(super) fn read_stringtag(stringtag: Text) -> Result<u64> {
    let tag = stringtag.read()?;
    let (length, longest) = (tag.len(), MPI_MAX_STRINGTAG_LEN as usize - 1);
    ensure!(
        length <= longest,
        MPI_ERR_ARG,
        "stringtag has {length} characters, but the limit is {longest}"
    );
    Ok(Purpose::Parentless.context(0, tag.into_iter().map(u32::from)))
}

/// A communicator of a group that the caller is in, made without communication.
pub(super) fn parentless(group: Rc<Group>, stringtag: u64, target: Rc<Target>) -> Rc<Comm> {
    static ORDINALS: Global<Ordinals> = Global(Ordinals::new());
    let call = Purpose::Parentless.context(stringtag, group.words());
    let session = group.session.get().unwrap_or(SessionHandle::NULL);
    Comm::new(
        Purpose::Parentless.context(call, [ORDINALS.next(call)]),
        group,
        None,
        target,
        session,
    )
}

/// Makes a communicator that has no parent to inherit its error handler from.
pub(super) fn create_with_handler(
    (info, errhandler): (InfoHandle, ErrhandlerHandle),
    newcomm: Out<CommHandle>,
    create: impl FnOnce(Rc<Target>) -> Result<Option<Rc<Comm>>>,
) -> Result {
    let target = Target::with_handler(CommHandle::NULL, errhandler.get_for(Kind::Comm)?);
    let hints = info.get()?;
    deliver(create(target)?.inspect(|comm| hints::apply(comm, &hints)), newcomm)
}

pub fn comm_create_from_group(
    group: GroupHandle,
    stringtag: Text,
    info: InfoHandle,
    errhandler: ErrhandlerHandle,
    newcomm: Out<CommHandle>,
) -> Result {
    create_with_handler((info, errhandler), newcomm, |target| {
        let (group, stringtag) = (group.get()?, read_stringtag(stringtag)?);
        let created = group.own_rank().map(|_| parentless(group, stringtag, target));
        Ok(created.inspect(|comm| drop(comm.synchronize())))
    })
}
