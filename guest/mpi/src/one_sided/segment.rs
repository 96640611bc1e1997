//! The pages that the members of a shared window all have.

use crate::edge::host::sharing;
use crate::edge::sanitizer::Allocation;
use crate::prelude::*;

/// The host shares whole pages of this size.
const PAGE: u64 = 64 << 10;

/// A member's part.
#[derive(Clone, Copy)]
pub struct Share {
    pub base: usize,
    pub size: u64,
    pub unit: u32,
}

pub struct Segment {
    /// By rank, one right after the other.
    pub shares: Vec<Share>,
    pages: Option<(Allocation, Span)>,
}

/// Gives all members each one's `words`, in order.
fn gather_all(comm: &Rc<Comm>, own: &[u32]) -> Result<Vec<u32>> {
    let channel = comm.announce(NO_ROOT);
    progress::block_on(async {
        let mut all = own.to_vec();
        if comm.rank > 0 {
            channel.send(0, Span::of(own)).await;
        }
        for member in (1..comm.size()).filter(|_| comm.rank == 0) {
            all.extend(channel.link(member).receive_words().await?);
        }
        channel.broadcast_words(all, 0).await
    })
}

impl Segment {
    /// A collective. If any member fails, all do.
    pub fn create(comm: &Rc<Comm>, size: u64, unit: u32, alignment: usize) -> Result<Segment> {
        host::keep_turns();
        let (members, node) = (comm.size(), host::node_of(host::placement().rank));
        if comm.group.members().any(|member| host::node_of(member) != node) {
            return Err(error!(
                MPI_ERR_RMA_SHARED,
                "comm has {members} ranks, which share no memory"
            )
            .help("split it with MPI_COMM_TYPE_SHARED first, or run with --ranks-per-node"));
        }
        let words = gather_all(comm, &[size.min(u32::MAX.into()) as u32, unit])?;
        let length = words.iter().step_by(2).map(|&size| u64::from(size)).sum::<u64>();
        let key = comm.announce(NO_ROOT).new_context(0);
        let pages = (length > 0).then(|| map(key, members, length, alignment)).transpose();
        let failures = gather_all(comm, &[pages.is_err().into()]);
        let mut segment = Segment { shares: Vec::new(), pages: pages? };
        ensure!(
            !failures?.contains(&1),
            MPI_ERR_NO_MEM,
            "another member has no room for the window"
        );
        let mut base = segment.pages.as_ref().map_or(0, |(_, span)| span.address());
        for pair in words.chunks(2) {
            segment.shares.push(Share { base, size: pair[0].into(), unit: pair[1] });
            base += pair[0] as usize;
        }
        Ok(segment)
    }
}

fn map(key: u64, members: u32, length: u64, alignment: usize) -> Result<(Allocation, Span)> {
    let length = length.next_multiple_of(PAGE);
    let size = usize::try_from(length).unwrap_or(usize::MAX);
    let allocation = Allocation::new(size, alignment.max(PAGE as usize))?;
    let span = Buffer::new(allocation.address(), &"the window").bytes(length)?;
    let is_shared = sharing::share(key, members, span.offset(), span.len());
    ensure!(is_shared, MPI_ERR_RMA_SHARED, "the host can share no more memory between ranks");
    Ok((allocation, span))
}

impl Drop for Segment {
    fn drop(&mut self) {
        self.pages.as_ref().inspect(|(_, span)| sharing::unshare(span.offset()));
    }
}
