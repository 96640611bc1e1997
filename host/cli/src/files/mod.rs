//! The files that wasmpi itself reads and writes around a job.
//!
//! Ranks cannot leave their folders, but wasmpi can. So no path that a program has named, and no
//! link that a rank may have made, is to lead wasmpi anywhere.

mod granted;
mod output;
mod quotable;

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

pub use granted::Granted;
pub use output::Destination;
pub use quotable::Quotable;

/// Puts a new file at `path`. If a link is there, it is replaced and not written through.
pub fn replace(path: &Path, mode: u32, contents: &[u8]) -> io::Result<()> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut file = tempfile::Builder::new()
        .permissions(PermissionsExt::from_mode(mode))
        .tempfile_in(folder)?;
    file.write_all(contents)?;
    Ok(file.persist(path).map(drop)?)
}

/// As much of a file as tells what it is, and less if it cannot be read.
pub fn start_of(file: impl Read) -> Vec<u8> {
    let mut start = Vec::new();
    file.take(16 << 10).read_to_end(&mut start).ok();
    start
}

/// Opens an absolute path, and fails if any part of it is a link, also one that another job has
/// only just made.
fn open_real(path: &Path, flags: OFlags) -> io::Result<OwnedFd> {
    let always = OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        return Ok(rustix::fs::open("/", flags | always, Mode::empty())?);
    };
    Ok(rustix::fs::openat(open_folder(parent)?, name, flags | always, Mode::from(0o666))?)
}

fn open_folder(path: &Path) -> io::Result<OwnedFd> {
    open_real(path, OFlags::PATH | OFlags::DIRECTORY)
}
