//! Barriers, predefined allreduces and alltoalls whose members are all in this process.

use wasmpi_reduce::tree::Node;

use crate::contract::Envelope;
use crate::contract::diagnostics::Collective;
use crate::contract::{Collecting, Completion, Exchange, Fault, Outcome, Span};
use crate::events::Note;
use crate::fabric::{Buffers, Fabric};
use crate::ranks::Ranks;
use crate::{Context, Host, Rank, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    Barrier,
    AllReduce { kernel: wasmpi_reduce::Reduction, length: u32 },
    AllToAll { block: u32 },
}

#[derive(Clone)]
pub struct Member {
    /// Its rank in the communicator.
    pub index: u32,
    pub token: Token,
    pub buffers: Buffers,
    pub note: Note,
}

impl Member {
    pub fn operation(&self) -> (Rank, Token) {
        (self.buffers.input.rank, self.token)
    }
}

impl Algorithm {
    /// Checks a rank's call.
    #[inline]
    pub fn of(
        ranks: &Ranks<impl Host>,
        rank: Rank,
        call: &Collecting,
    ) -> Result<(Self, Buffers), Fault> {
        let (length, members) = (call.input.length, call.meeting.members);
        let input = ranks.lent(rank, call.input)?;
        let output = ranks.lent(rank, Span { address: call.output, length })?;
        let algorithm = match call.exchange {
            _ if call.member >= members => return Err(Fault::NoSuchRank),
            Exchange::Barrier => Self::Barrier,
            Exchange::AllReduce(reduction) => {
                Self::AllReduce { kernel: reduction.kernel(length)?, length }
            }
            Exchange::AllToAll if length.is_multiple_of(members) => {
                Self::AllToAll { block: length / members }
            }
            Exchange::AllToAll => return Err(Fault::Invalid("the blocks are not of equal length")),
        };
        Ok((algorithm, Buffers { input, output }))
    }
}

/// Has `rank`, which came last, carry out a collective for all.
pub fn run(
    fabric: &Fabric<impl Host>,
    rank: Rank,
    context: Context,
    algorithm: Option<Algorithm>,
    mut members: Vec<Member>,
) {
    members.sort_unstable_by_key(|member| member.index);
    let algorithm =
        algorithm.filter(|_| members.iter().zip(0..).all(|(one, index)| one.index == index));
    // Observers see the messages that the members would have sent across processes.
    let observe = |from: &Member, to: &Member, length| {
        fabric.observe(|now| {
            let (source, destination) = (from.buffers.input.rank, to.buffers.input.rank);
            let (context, label) = (context | 1, from.index);
            let envelope = Envelope { context, source, destination, label, tag: 0, length };
            now.sent(&envelope, &from.note);
            now.matched(&envelope, length, [&from.note, &to.note], false);
        });
    };
    let buffers = || members.iter().map(|member| member.buffers).collect();
    match algorithm {
        None | Some(Algorithm::Barrier) => {}
        Some(Algorithm::AllReduce { kernel, length }) => {
            fabric.reduce(rank, kernel, buffers(), length);
            let edges = members.iter().filter(|_| fabric.events.is_some()).filter_map(|child| {
                Some((
                    child,
                    &members[Node::new(child.index, members.len() as u32, 0).parent()? as usize],
                ))
            });
            edges.clone().rev().for_each(|(child, parent)| observe(child, parent, length));
            edges.for_each(|(child, parent)| observe(parent, child, length));
        }
        Some(Algorithm::AllToAll { block }) => {
            fabric.transpose(rank, buffers(), block);
            for to in members.iter().filter(|_| fabric.events.is_some()) {
                members.iter().for_each(|from| observe(from, to, block));
            }
        }
    }
    let outcome = if algorithm.is_some() { Outcome::Done } else { Outcome::Mismatched };
    let completions = members.iter().map(Member::operation);
    let completions = completions.map(|(rank, token)| (rank, Completion::bare(token, outcome)));
    match fabric.network().zip(algorithm) {
        None => completions.for_each(|(rank, completion)| fabric.complete_here(rank, completion)),
        Some((network, algorithm)) => {
            let (collective, bytes) = match algorithm {
                Algorithm::Barrier => (Collective::Barrier, 0),
                Algorithm::AllReduce { length, .. } => (Collective::AllReduce, length),
                Algorithm::AllToAll { block } => (Collective::AllToAll, block),
            };
            network.finish(collective, bytes, completions.collect());
        }
    }
}
