//! Time and bytes, by call and by rank.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::text::{duration, size, thousands};
use crate::Rank;

/// More than MPI has procedures, so that only made-up names are left out.
const NAME_LIMIT: usize = 2048;
/// How many ranks are printed. The JSON has all of them.
const RANKS_SHOWN: usize = 32;

/// What `--stats` adds up. It prints as two tables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    /// By procedure, over all ranks. Calls made by a callback count within the outer call too.
    pub calls: BTreeMap<String, Totals>,
    pub ranks: BTreeMap<Rank, Totals>,
}

/// The sums of some MPI calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Totals {
    pub calls: u64,
    /// Time inside the calls that returned, waiting included.
    pub nanoseconds: u64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
}

impl Totals {
    fn add(&mut self, more: Self) {
        self.calls += more.calls;
        self.nanoseconds = self.nanoseconds.saturating_add(more.nanoseconds);
        self.bytes_sent = self.bytes_sent.saturating_add(more.bytes_sent);
        self.bytes_received = self.bytes_received.saturating_add(more.bytes_received);
    }
}

impl Stats {
    pub(super) fn add(&mut self, rank: Rank, name: &str, totals: Totals) {
        self.add_to_call(name, totals);
        self.ranks.entry(rank).or_default().add(totals);
    }

    /// The time of a `nested` call is already in its rank's outer call.
    pub(super) fn add_time(&mut self, rank: Rank, name: &str, nanoseconds: u64, nested: bool) {
        let totals = Totals { nanoseconds, ..Totals::default() };
        if nested { self.add_to_call(name, totals) } else { self.add(rank, name, totals) }
    }

    pub(super) fn add_bytes(&mut self, rank: Rank, name: &str, sent: u64, received: u64) {
        self.add(
            rank,
            name,
            Totals { bytes_sent: sent, bytes_received: received, ..Totals::default() },
        );
    }

    fn add_to_call(&mut self, name: &str, totals: Totals) {
        if let Some(known) = self.calls.get_mut(name) {
            known.add(totals);
        } else if !name.is_empty() && self.calls.len() < NAME_LIMIT {
            self.calls.insert(name.into(), totals);
        }
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let longest_first = |totals: &Totals| std::cmp::Reverse(totals.nanoseconds);
        let mut calls: Vec<_> = self.calls.iter().collect();
        calls.sort_by_key(|(_, totals)| longest_first(totals));
        let mut ranks: Vec<_> = self.ranks.iter().collect();
        let has_more = ranks.len() > RANKS_SHOWN;
        if has_more {
            ranks.sort_by_key(|(_, totals)| longest_first(totals));
            ranks.truncate(RANKS_SHOWN);
        }
        let width = calls.iter().map(|(name, _)| name.len()).max().unwrap_or(0).max(8);
        table(out, width, "call", &calls)?;
        writeln!(out)?;
        table(out, width, "rank", &ranks)?;
        if has_more {
            let all = thousands(self.ranks.len() as u64);
            writeln!(out, "(the {RANKS_SHOWN} of {all} ranks that spent longest in MPI)")?;
        }
        Ok(())
    }
}

fn table(
    out: &mut fmt::Formatter,
    width: usize,
    heading: &str,
    rows: &[(impl ToString, &Totals)],
) -> fmt::Result {
    let mut line = |name: &str, [calls, time, sent, received]: [String; 4]| {
        writeln!(out, "{name:<width$} {calls:>12} {time:>12} {sent:>12} {received:>12}")
    };
    line(heading, ["calls", "time in MPI", "sent", "received"].map(String::from))?;
    rows.iter().try_for_each(|(name, totals)| {
        let Totals { calls, nanoseconds, bytes_sent, bytes_received } = **totals;
        let cells =
            [thousands(calls), duration(nanoseconds), size(bytes_sent), size(bytes_received)];
        line(&name.to_string(), cells)
    })
}
