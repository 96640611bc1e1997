//! Keeps each shelf within its budget. The time of an entry's lock file is that of its last use.
//!
//! Nothing here may fail a command: a cache that cannot be pruned still works.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::manifest::Manifest;
use crate::{Slot, remove};

/// How often a use is written down, and how often a shelf is looked over.
const INTERVAL: Duration = Duration::from_mins(5);
/// An entry used this recently may be in use now, and stays.
const GRACE: Duration = Duration::from_mins(30);
/// What an entry is taken to cost beyond its bytes, so that their number is bounded too.
const OVERHEAD: u64 = 64 << 10;

pub fn note_use(slot: &Slot) {
    touch_if_due(&slot.lock_file());
}

/// Removes the least recently used entries of `shelf` that do not fit in `budget` bytes.
pub fn shelf(shelf: &Path, budget: u64) {
    if !touch_if_due(&shelf.join("pruned")) {
        return;
    }
    let mut slots: Vec<(Duration, Slot)> = (fs::read_dir(shelf).into_iter().flatten().flatten())
        .map(|child| child.path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "lock"))
        .filter_map(|path| Some((age(&path)?, Slot { folder: path.with_extension("") })))
        .collect();
    slots.sort_by_key(|(age, _)| *age);
    let mut total = 0;
    for (age, slot) in slots {
        let size = Manifest::size_of(&slot.folder);
        total += size + OVERHEAD;
        if age > GRACE && (total > budget || size == 0) {
            evict(&slot).ok();
        }
    }
}

fn evict(slot: &Slot) -> std::io::Result<()> {
    let lock = File::options().append(true).open(slot.lock_file())?;
    lock.try_lock()?;
    [slot.folder.clone(), slot.draft(), slot.lock_file()].iter().try_for_each(|path| remove(path))
}

/// Stamps `path` with the present time, unless that was done lately. Returns whether it did.
fn touch_if_due(path: &Path) -> bool {
    age(path).is_none_or(|age| age > INTERVAL)
        && File::create(path).and_then(|file| file.set_modified(SystemTime::now())).is_ok()
}

fn age(path: &Path) -> Option<Duration> {
    Some(fs::metadata(path).ok()?.modified().ok()?.elapsed().unwrap_or_default())
}
