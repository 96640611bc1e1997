//! Finds the user's code on a stack.

mod code_map;
mod location;
mod module;
mod symbols;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use location::{Frame, Location};
pub use symbols::{Symbol, Symbols};

use crate::contract::diagnostics::{Call, CallKind, Site};
use crate::text::{tidied, tidy};
use crate::{Application, Options, Rank};

/// How many of the user's frames a place keeps.
const PLACE_DEPTH: usize = 4;
/// How many places get a [`Site`]. Later ones are still found, but a rank cannot refer to them.
const SITE_LIMIT: usize = 1 << 18;
/// How many of those a program may name itself, with texts of its own choosing.
const NAMED_LIMIT: usize = 1 << 14;

/// A line of the user's code, then the lines that called it. Empty if there is none to be found.
pub type Place = Arc<[Arc<Location>]>;

/// An MPI call, and where it was made.
#[derive(Debug, Default)]
pub struct Visit {
    pub call: Call,
    pub kind: CallKind,
    pub place: Place,
}

/// The places of a job's programs. Nothing is read from a program until a stack needs it.
pub struct Places {
    options: Options,
    /// By application, but only the first that has a component reads it.
    programs: Vec<Option<Symbols>>,
    first_alike: Vec<usize>,
    /// By program, and by the offsets that make up the place.
    sites: FxHashMap<(usize, SmallVec<[u32; PLACE_DEPTH]>), Site>,
    named: FxHashMap<Arc<Location>, Site>,
    places: Vec<Place>,
}

impl Places {
    pub fn new(options: &Options) -> Self {
        Self {
            options: options.clone(),
            programs: options.applications.iter().map(|_| None).collect(),
            first_alike: (0..options.applications.len()).collect(),
            sites: FxHashMap::default(),
            named: FxHashMap::default(),
            places: Vec::new(),
        }
    }

    /// Ranks have been spawned.
    pub fn add(&mut self, application: Application) {
        let known = &mut self.options.applications;
        let alike = known.iter().position(|it| Arc::ptr_eq(&it.component, &application.component));
        self.first_alike.push(alike.unwrap_or(known.len()));
        self.programs.push(None);
        known.push(application);
    }

    /// The debugging information of `rank`'s program.
    pub fn symbols(&mut self, rank: Rank) -> Option<&mut Symbols> {
        let program = *self.first_alike.get(self.options.application_of(rank))?;
        let load = || Symbols::load(self.options.applications[program].component.clone());
        Some(self.programs.get_mut(program)?.get_or_insert_with(load))
    }

    /// Finds where `rank` made a call.
    pub fn visit(&mut self, rank: Rank, mut call: Call, stack: &[u32]) -> (Site, Arc<Visit>) {
        tidy(&mut call.name);
        tidy(&mut call.arguments);
        let (site, place) = self.locate(rank, stack, &call.name);
        (site, Arc::new(Visit { kind: CallKind::of(&call.name), call, place }))
    }

    /// The place from which `rank` called `procedure`, which is empty outside MPI.
    pub fn locate(&mut self, rank: Rank, stack: &[u32], procedure: &str) -> (Site, Place) {
        let mut key = (self.options.application_of(rank), SmallVec::new());
        let mut lines = SmallVec::<[Arc<Location>; PLACE_DEPTH]>::new();
        let Some(symbols) = self.symbols(rank) else { return Default::default() };
        for &offset in stack {
            let known = lines.len();
            let found = symbols.at(offset);
            let own = found.iter().filter_map(|symbol| match symbol {
                // A profiling wrapper is the user's code, but its caller is the line to show.
                Symbol::User(line) if procedure.is_empty() || line.function != procedure => {
                    Some(line.clone())
                }
                _ => None,
            });
            lines.extend(own.take(PLACE_DEPTH - known));
            if lines.len() > known {
                key.1.push(offset);
            }
            if lines.len() == PLACE_DEPTH {
                break;
            }
        }
        if let Some(&site) = self.sites.get(&key) {
            return (site, self.of(site));
        }
        let place: Place = lines.into_iter().collect();
        if place.is_empty() || self.places.len() == SITE_LIMIT {
            return (0, place);
        }
        self.places.push(place.clone());
        let site = self.places.len() as Site;
        self.sites.insert(key, site);
        (site, place)
    }

    /// The site of a line that a program names itself, or 0.
    pub fn named(
        &mut self,
        path: &str,
        directory: &str,
        function: &str,
        [line, column]: [u32; 2],
    ) -> Site {
        let (directory, file) = symbols::split(path, directory);
        let (directory, file, function) =
            (tidied(directory), tidied(file), tidied(symbols::plain_name(function)));
        let location = Arc::new(Location { file, line, column, function, directory });
        if self.named.len() == NAMED_LIMIT || self.places.len() == SITE_LIMIT {
            return self.named.get(&location).copied().unwrap_or(0);
        }
        *self.named.entry(location.clone()).or_insert_with(|| {
            self.places.push([location].into());
            self.places.len() as Site
        })
    }

    /// The place that [`Self::locate`] gave this site.
    pub fn of(&self, site: Site) -> Place {
        let index = (site as usize).checked_sub(1);
        index.and_then(|index| self.places.get(index)).cloned().unwrap_or_default()
    }

    /// Whether a program that has been read was built without line tables.
    pub fn lack_line_tables(&self) -> bool {
        self.programs.iter().flatten().any(Symbols::lacks_line_tables)
    }

    /// Every line of `rank`'s program that calls `procedure`.
    pub fn calls_to(&mut self, rank: Rank, procedure: &str) -> Vec<Arc<Location>> {
        self.symbols(rank).map(|symbols| symbols.calls_to(procedure)).unwrap_or_default()
    }

    /// Each function and line on a stack once, innermost first, so that recursion of any shape
    /// takes a few frames.
    pub fn frames(&mut self, rank: Rank, stack: &[u32]) -> Vec<Frame> {
        let Some(symbols) = self.symbols(rank) else { return Vec::new() };
        let mut frames: Vec<Frame> = Vec::new();
        let mut positions = FxHashMap::default();
        for &offset in stack {
            for symbol in symbols.at(offset).iter() {
                let position = *positions.entry(symbol.clone()).or_insert_with(|| {
                    let (function, location) = match symbol {
                        Symbol::User(line) => (line.function.clone(), Some(line.clone())),
                        Symbol::Library(name) => (name.clone(), None),
                    };
                    frames.push(Frame { function, location, repeats: 0 });
                    frames.len() - 1
                });
                frames[position].repeats = (frames[position].repeats + 1).min(Frame::MANY);
            }
        }
        frames
    }
}
