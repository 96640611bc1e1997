//! Ranks that join a running job, and the names by which ranks find each other.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use super::Job;
use crate::budget::Charge;
use crate::contract::Fault;
use crate::contract::spawning::{Program, Refusal};
use crate::limits::{LEAST_UNIVERSE, cost};
use crate::options::imports;
use crate::{Application, Host, Rank, lock};

/// How some consecutive ranks came to be.
pub struct Spawned {
    /// As the host has [prepared](Host::prepare) it.
    pub component: Arc<[u8]>,
    pub arguments: Vec<String>,
    pub directory: String,
    /// The rank that the job began with from which they descend. They have its environment.
    pub ancestor: Rank,
    pub world: Range<Rank>,
    pub(super) application: u32,
    greeting: Arc<[u32]>,
}

#[derive(Default)]
pub(super) struct Spawning {
    /// By first rank.
    spawned: BTreeMap<Rank, Arc<Spawned>>,
    /// Each file that has been spawned, and its component.
    files: Vec<(Vec<u8>, Arc<[u8]>)>,
    charges: Vec<Charge>,
    names: BTreeMap<String, (String, Charge)>,
}

/// The WIT documents these.
impl<H: Host> Job<H> {
    /// `None` for a rank that the job began with.
    pub fn spawned(&self, rank: Rank) -> Option<Arc<Spawned>> {
        let is_spawned = self.options.spare_ranks > 0 && rank >= self.options.size();
        is_spawned
            .then(|| Some(lock(&self.spawning).spawned.range(..=rank).next_back()?.1.clone()))?
    }

    pub fn component_of(&self, rank: Rank) -> Arc<[u8]> {
        let first = || &self.options.applications[self.options.application_of(rank)].component;
        self.spawned(rank).map_or_else(|| first().clone(), |spawned| spawned.component.clone())
    }

    fn component_for(
        &self,
        rank: Rank,
        program: &Program,
    ) -> Result<Result<Arc<[u8]>, Refusal>, Fault> {
        let (from, length) = (self.ranks.lent(rank, program.file)?, program.file.length);
        if length == 0 {
            return Ok(Ok(self.component_of(rank)));
        }
        let Some(charge) = self.budget(rank).charge(cost::PROGRAM_BYTE * u64::from(length)) else {
            return Ok(Err(Refusal::NoRoom));
        };
        let (mut file, spawning) = (vec![0; length as usize], &mut *lock(&self.spawning));
        self.host().read(from, &mut file);
        if let Some((_, component)) = spawning.files.iter().find(|known| known.0 == file) {
            return Ok(Ok(component.clone()));
        }
        let Some(component) = self.host().prepare(file.clone(), &self.options) else {
            return Ok(Err(Refusal::NotAProgram));
        };
        spawning.files.push((file, component.clone()));
        spawning.charges.push(charge);
        Ok(Ok(component))
    }

    pub fn spawn(
        &self,
        rank: Rank,
        mut programs: Vec<Program>,
        greeting: Vec<u32>,
    ) -> Result<Result<Rank, Refusal>, Fault> {
        let count = programs.iter().fold(0, |sum, program| program.ranks.saturating_add(sum));
        if count > self.options.spare_ranks || programs.len() > self.options.spare_ranks as usize {
            return Ok(Err(Refusal::TooManyRanks));
        }
        let mut components = Vec::new();
        for program in &programs {
            match self.component_for(rank, program)? {
                Ok(component) if is_too_old(&component) => return Ok(Err(Refusal::TooOld)),
                Ok(component) => components.push(component),
                Err(refusal) => return Ok(Err(refusal)),
            }
        }
        let texts = programs.iter().flat_map(|it| it.arguments.iter().chain([&it.directory]));
        let bytes = texts.map(|text| size_of::<String>() + text.len()).sum::<usize>();
        let Some(charge) = self.budget(rank).charge((bytes + size_of_val(&greeting[..])) as u64)
        else {
            return Ok(Err(Refusal::NoRoom));
        };

        let (ancestor, greeting) =
            (self.spawned(rank).map_or(rank, |it| it.ancestor), Arc::from(greeting));
        let spawning = &mut *lock(&self.spawning);
        let world = self.ranks.all().end..self.ranks.all().end + count;
        if world.end > self.ranks.possible().end {
            return Ok(Err(Refusal::TooManyRanks));
        }
        spawning.charges.extend(Some(charge).filter(|_| count > 0));
        let mut first = world.start;
        for (application, (program, component)) in (0..).zip(programs.drain(..).zip(components)) {
            let Program { arguments, directory, ranks: ranks @ 1.., .. } = program else {
                continue;
            };
            self.observers.diagnosis().add(Application { component: component.clone(), ranks });
            let (world, greeting) = (world.clone(), Arc::clone(&greeting));
            let spawned =
                Spawned { component, arguments, directory, ancestor, world, application, greeting };
            spawning.spawned.insert(first, Arc::new(spawned));
            first += ranks;
        }
        self.ranks.grow_to(world.end);
        self.ranks[rank].stir();
        world.clone().for_each(|child| self.rouse(child));
        Ok(Ok(world.start))
    }

    pub fn first_rank(&self, rank: Rank) -> Rank {
        self.spawned(rank).map_or(0, |spawned| spawned.world.start)
    }

    pub fn greeting(&self, rank: Rank) -> Vec<u32> {
        self.spawned(rank).map(|spawned| spawned.greeting.to_vec()).unwrap_or_default()
    }

    /// It does not depend on the host, so that a seed gives the same run in each.
    pub fn universe_size(&self) -> u32 {
        let size = self.options.size();
        if self.options.spare_ranks > 0 { LEAST_UNIVERSE.max(size + 1) } else { size }
    }

    pub fn publish(&self, rank: Rank, name: String, value: String) -> bool {
        let charge = self.budget(rank).charge(cost::NAME + (name.len() + value.len()) as u64);
        let names = &mut lock(&self.spawning).names;
        let (Entry::Vacant(place), Some(charge)) = (names.entry(name), charge) else {
            return false;
        };
        place.insert((value, charge));
        self.ranks[rank].stir();
        true
    }

    pub fn unpublish(&self, name: &str, value: &str) -> bool {
        let names = &mut lock(&self.spawning).names;
        names.get(name).is_some_and(|known| known.0 == value) && names.remove(name).is_some()
    }

    pub fn look_up(&self, name: &str) -> Vec<u32> {
        let names = &lock(&self.spawning).names;
        let words = |(value, _): &(String, _)| value.bytes().chain([0]).map(u32::from).collect();
        names.get(name).map(words).unwrap_or_default()
    }
}

/// Such a program would take ranks 0 and on for its world.
fn is_too_old(component: &[u8]) -> bool {
    imports(component, "wasmpi:mpi/job", &["set-active"])
        && !imports(component, "wasmpi:runtime/spawning", &["first-rank"])
}
