//! A matching queue that stays quick however much waits in it.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;

use crate::contract::Envelope;
use crate::contract::Pattern;
use crate::{Context, Rank, Token, budget};

/// A wildcard source or tag.
pub const ANY: i32 = -1;

/// How many entries a search scans before it has them all indexed. A queue that is served in order
/// never pays for the index, however long it is.
const SCANNED: usize = 16;

impl Pattern {
    /// The pattern with every wildcard spelled `ANY`.
    #[inline]
    pub(crate) fn normalized(self) -> Self {
        Self { source: self.source.max(ANY), tag: self.tag.max(ANY), ..self }
    }

    /// Where a sender finds its message again. No receive has such a tag, once it is normalized.
    pub(super) fn of_send(context: Context, source: Rank, token: Token) -> Self {
        Self { context, source: source as i32, tag: i32::MIN + (token % (1 << 30)) as i32 }
    }

    #[inline]
    pub(crate) fn accepts(self, envelope: &Envelope) -> bool {
        self.context == envelope.context
            && (self.source == ANY || self.source as u32 == envelope.source)
            && (self.tag == ANY || self.tag == envelope.tag)
    }
}

impl Envelope {
    /// The four patterns that accept this message.
    pub(crate) fn patterns(&self) -> [Pattern; 4] {
        let (context, source, tag) = (self.context, self.source as i32, self.tag);
        [(source, tag), (source, ANY), (ANY, tag), (ANY, ANY)].map(|(source, tag)| Pattern {
            context,
            source,
            tag,
        })
    }
}

/// An entry that can be found under one or more patterns.
pub trait Filed {
    fn filed_under(&self) -> impl IntoIterator<Item = Pattern>;
}

/// Where an entry stands. Older entries compare less. It holds until the queue next changes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    Indexed(u64),
    Recent(usize),
}

pub struct Queue<T> {
    recent: VecDeque<T>,
    older: Option<Box<Index<T>>>,
}

struct Index<T> {
    entries: FxHashMap<u64, T>,
    by_pattern: FxHashMap<Pattern, BTreeSet<u64>>,
    next: u64,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { recent: VecDeque::new(), older: None }
    }
}

impl<T: Filed> Queue<T> {
    pub fn length(&self) -> usize {
        self.recent.len() + self.older.as_ref().map_or(0, |index| index.entries.len())
    }

    #[inline(always)]
    pub fn push(&mut self, entry: T) -> &mut T {
        self.recent.push_back_mut(entry)
    }

    #[cold]
    fn index_all(&mut self) {
        let index = self.older.get_or_insert_with(|| {
            Box::new(Index { entries: Default::default(), by_pattern: Default::default(), next: 0 })
        });
        for entry in std::mem::take(&mut self.recent) {
            for pattern in entry.filed_under() {
                index.by_pattern.entry(pattern).or_default().insert(index.next);
            }
            index.entries.insert(index.next, entry);
            index.next += 1;
        }
    }

    /// Removes the oldest entry that is `wanted`, as `find` names it.
    #[inline(always)]
    pub fn take<const N: usize>(
        &mut self,
        patterns: impl Fn() -> [Pattern; N],
        wanted: impl Fn(&T) -> bool,
    ) -> Option<T> {
        budget::shrink(&mut self.recent);
        // A queue is mostly empty, or served in order.
        if self.older.is_none() && self.recent.front().is_none_or(&wanted) {
            return self.recent.pop_front();
        }
        self.find(patterns, wanted).and_then(|position| self.remove(position))
    }

    /// Drops the oldest entry if `read` makes something of it where it lies, which is quicker than `take`.
    #[inline(always)]
    pub fn consume_oldest<R>(&mut self, read: impl FnOnce(&T) -> Option<R>) -> Option<R> {
        let value = read(self.recent.front().filter(|_| self.older.is_none())?)?;
        self.recent.pop_front();
        budget::shrink(&mut self.recent);
        Some(value)
    }

    /// The oldest entry that is `wanted`. Every such entry must be filed under one of `patterns`.
    #[inline(never)]
    pub fn find<const N: usize>(
        &mut self,
        patterns: impl Fn() -> [Pattern; N],
        wanted: impl Fn(&T) -> bool,
    ) -> Option<Position> {
        loop {
            let older = self.older.as_ref().and_then(|index| {
                let first = |pattern| index.under(pattern).find(|&(_, entry)| wanted(entry));
                patterns().into_iter().filter_map(first).map(|(position, _)| position).min()
            });
            let scan = || self.recent.iter().take(SCANNED).position(&wanted).map(Position::Recent);
            let found = older.or_else(scan);
            if found.is_some() || self.recent.len() <= SCANNED {
                return found;
            }
            self.index_all();
        }
    }

    /// Every entry filed under `pattern`, oldest first.
    pub fn under(&mut self, pattern: Pattern) -> impl DoubleEndedIterator<Item = (Position, &T)> {
        if self.recent.len() > SCANNED {
            self.index_all();
        }
        let older = self.older.iter().flat_map(move |index| index.under(pattern));
        let filed = move |entry: &T| entry.filed_under().into_iter().any(|key| key == pattern);
        let recent = self.recent.iter().enumerate().filter(move |(_, entry)| filed(entry));
        older.chain(recent.map(|(index, entry)| (Position::Recent(index), entry)))
    }

    pub fn get(&self, position: Position) -> Option<&T> {
        match position {
            Position::Recent(index) => self.recent.get(index),
            Position::Indexed(number) => self.older.as_ref()?.entries.get(&number),
        }
    }

    #[inline]
    pub fn remove(&mut self, position: Position) -> Option<T> {
        budget::shrink(&mut self.recent);
        match position {
            Position::Recent(0) => self.recent.pop_front(),
            Position::Recent(index) => self.recent.remove(index),
            Position::Indexed(number) => self.remove_indexed(number),
        }
    }

    fn remove_indexed(&mut self, number: u64) -> Option<T> {
        let index = self.older.as_mut()?;
        let entry = index.entries.remove(&number)?;
        for pattern in entry.filed_under() {
            let numbers = index.by_pattern.get_mut(&pattern)?;
            numbers.remove(&number);
            if numbers.is_empty() {
                index.by_pattern.remove(&pattern);
            }
        }
        if index.entries.is_empty() {
            self.older = None;
        } else if index.entries.len() < index.entries.capacity() / 16 {
            index.entries.shrink_to_fit();
            index.by_pattern.shrink_to_fit();
        }
        Some(entry)
    }

    /// Every entry, oldest first. The caller must not change what an entry is filed under.
    pub fn entries(&mut self) -> impl Iterator<Item = &mut T> {
        let mut older: Vec<_> =
            self.older.iter_mut().flat_map(|index| &mut index.entries).collect();
        older.sort_unstable_by_key(|(number, _)| **number);
        older.into_iter().map(|(_, entry)| entry).chain(&mut self.recent)
    }
}

impl<T> Index<T> {
    fn under(&self, pattern: Pattern) -> impl DoubleEndedIterator<Item = (Position, &T)> {
        let numbers = self.by_pattern.get(&pattern).into_iter().flatten();
        numbers.filter_map(|number| Some((Position::Indexed(*number), self.entries.get(number)?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Filed for Envelope {
        fn filed_under(&self) -> impl IntoIterator<Item = Pattern> {
            self.patterns()
        }
    }

    #[test]
    fn finds_what_a_scan_from_the_oldest_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut queue, mut model) = (Queue::default(), Vec::<Envelope>::new());
        for label in 0..20_000 {
            let context = rng.u64(..2);
            let growing = label % 2_000 < 1_000;
            if rng.u32(..10) < if growing { 7 } else { 2 } {
                let (source, tag) = (rng.u32(..5), rng.i32(0..5));
                let envelope = Envelope { context, source, destination: 0, label, tag, length: 0 };
                queue.push(envelope);
                model.push(envelope);
            } else {
                let pattern = Pattern { context, source: rng.i32(ANY..5), tag: rng.i32(ANY..5) };
                let taken = queue.take(|| [pattern], |envelope| pattern.accepts(envelope));
                let expected = model.iter().position(|envelope| pattern.accepts(envelope));
                assert_eq!(taken, expected.map(|index| model.remove(index)));
            }
        }
        assert_eq!(queue.entries().map(|entry| *entry).collect::<Vec<_>>(), model);
    }
}
