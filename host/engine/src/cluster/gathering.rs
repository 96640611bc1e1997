//! Brings what every process saw to the leader, and the exit code back.

use std::collections::BTreeMap;

use super::{Cluster, LEADER};
use crate::evidence::{Snapshot, Testimony};
use crate::fabric::{Server, site};
use crate::link::Control;
use crate::{Host, Share, lock};

/// How many testimonies a process keeps for each of its ranks. A rank gives two at most, unless it
/// calls the imports itself.
const TESTIMONIES_PER_RANK: usize = 8;

#[derive(Default)]
pub(super) struct Gathered {
    /// This process's, until it parts.
    testimonies: Vec<Testimony>,
    /// The leader's, by process.
    partings: BTreeMap<u32, (Vec<Testimony>, Snapshot)>,
    exit_code: Option<i32>,
}

impl<H: Host> Cluster<H> {
    /// Keeps a testimony for the leader.
    pub fn keep(&self, testimony: Testimony) {
        let testimonies = &mut lock(&self.gathered).testimonies;
        if testimonies.len() < TESTIMONIES_PER_RANK * self.fabric.ranks.local().len() {
            testimonies.push(testimony);
        }
    }

    pub fn add_parting(&self, process: u32, parting: (Vec<Testimony>, Snapshot)) {
        lock(&self.gathered).partings.insert(process, parting);
    }

    pub fn set_exit_code(&self, code: i32) {
        lock(&self.gathered).exit_code = Some(code);
    }

    /// Gives the leader this process's evidence, and waits for the job's exit code.
    pub fn part(&self, snapshot: Snapshot, server: &impl Server) -> i32 {
        let testimonies = std::mem::take(&mut lock(&self.gathered).testimonies);
        self.fabric.tell(LEADER, Control::Parting(Box::new((testimonies, snapshot))));
        self.await_others(server, |gathered| gathered.exit_code)
    }

    /// For the leader: adds the others' snapshots to its own, and returns their testimonies.
    pub fn gather(&self, snapshot: &mut Snapshot, server: &impl Server) -> Vec<Testimony> {
        let partings = self.await_others(server, |Gathered { partings, .. }| {
            (partings.len() == self.others().count()).then(|| std::mem::take(partings))
        });
        let mut all = Vec::new();
        for (process, (testimonies, theirs)) in partings {
            all.extend(testimonies);
            for rank in
                (Share { process, ..self.fabric.site.share }).ranks(self.fabric.ranks.all().end)
            {
                snapshot.standings[rank as usize] = theirs.standings[rank as usize];
            }
            snapshot.pending.extend(theirs.pending);
            snapshot.unreceived.extend(theirs.unreceived);
            snapshot.collectives.extend(theirs.collectives);
        }
        snapshot.sort();
        all
    }

    fn await_others<T>(
        &self,
        server: &impl Server,
        ready: impl Fn(&mut Gathered) -> Option<T>,
    ) -> T {
        loop {
            self.fabric.progress(server);
            if let Some(found) = ready(&mut lock(&self.gathered)) {
                return found;
            }
            std::thread::sleep(site::NAP);
        }
    }
}
