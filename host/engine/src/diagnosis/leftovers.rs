//! `--check`'s findings about what a finished job left in the transport.

use super::note::Note;
use super::ranks::RankSet;
use super::report::{Label, Report};
use super::text::counted;
use crate::Rank;
use crate::evidence::{Envelope, OpenMeeting, Snapshot};

/// A report for each message of the program's that nobody received, and each collective that
/// some members never joined.
pub fn reports(snapshot: &Snapshot) -> impl Iterator<Item = Report> {
    let own =
        snapshot.unreceived.iter().filter(|(envelope, _)| !super::is_internal(envelope.context));
    let messages = own.map(|(envelope, note)| unreceived(envelope, note));
    messages.chain(snapshot.meetings.iter().map(unfinished))
}

fn label(rank: Rank, note: &Note, text: &str) -> Label {
    match note.origin() {
        Some(origin) => Label::on(rank, &origin.visit, text),
        None => Label::at(rank, &[], text),
    }
}

fn unreceived(envelope: &Envelope, note: &Note) -> Report {
    let Envelope { source, destination, tag, length, .. } = *envelope;
    let message = format!(
        "a message to rank {destination} with tag {tag} ({}) was never received",
        counted(length.into(), "byte")
    );
    Report::error("unreceived-message", message)
        .label(label(source, note, "sent here, and leaked at MPI_Finalize"))
        .help("every send needs a receive with a matching source, tag and communicator")
}

fn unfinished(meeting: &OpenMeeting) -> Report {
    let OpenMeeting { first, arrived, members, .. } = meeting;
    let message = format!(
        "mismatched collective: {} {}, but {} of the communicator never did",
        RankSet::from_iter(arrived.iter().copied()).doing("calls", "call"),
        first.name,
        counted(u64::from(*members).saturating_sub(arrived.len() as u64), "other rank"),
    );
    Report::error("collective-mismatch", message)
        .label(label(first.rank, &first.note, "called here"))
        .note(super::disagreement::CONSEQUENCE)
        .help(super::disagreement::SAME_ORDER)
}
