//! Where a report or a trace goes. It is opened before the job, so that a bad path does not cost a
//! run, and put right afterwards, whatever the ranks have done to it.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rustix::fs::{AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

use super::{Granted, open_folder, open_real, start_of};

/// As in Linux.
const MOST_LINKS: u32 = 40;

pub enum Destination {
    File(OutputFile),
    /// A pipe, a device or one of this process's descriptors, none of which a rank can make.
    Stream(File),
}

/// A regular file, which is empty until it is written.
pub struct OutputFile {
    /// Its real path.
    path: PathBuf,
    permissions: Permissions,
    /// The folders on its path that ranks can change, with their modes. Outer ones come first.
    way: BTreeMap<PathBuf, u32>,
    /// Descriptors that writing will need, when the ranks may have taken all others.
    reserved: [File; 2],
}

impl Destination {
    pub fn open(path: &Path, granted: &Granted) -> Result<Self> {
        // As happens when the option's value is left out.
        let is_named_so = wasmpi_toolchain::is_source(path)
            || path.extension().is_some_and(|ending| ending == "wasm");
        ensure!(!is_named_so, "it is named like a program");
        let (real, way) = resolve(path, granted)?;
        ensure!(!holds_program(&real), "it is a program");
        let kind = real.symlink_metadata().ok().map(|metadata| metadata.file_type());
        let is_link = kind.is_some_and(|kind| kind.is_symlink());
        if is_link && real.starts_with("/proc") {
            // If the descriptor is a file's, what the job has printed there stays.
            return Ok(Self::Stream(File::options().append(true).open(real)?));
        }
        if kind.is_some_and(|kind| !kind.is_file() && !is_link) {
            return Ok(Self::Stream(open_real(&real, OFlags::WRONLY)?.into()));
        }
        if is_link {
            let path = path.display();
            eprintln!("wasmpi: warning: replacing the link {path}, which a rank could have made");
        }
        let file = open_empty(&real)?;
        let permissions = file.metadata()?.permissions();
        let reserved = [file.try_clone()?, file];
        Ok(Self::File(OutputFile { path: real, permissions, way, reserved }))
    }

    /// A stream can take two outputs, one after the other.
    pub fn is_same_file(&self, other: &Self) -> bool {
        matches!((self, other), (Self::File(own), Self::File(other)) if own.path == other.path)
    }
}

impl OutputFile {
    /// To be called once no rank can act any more.
    pub fn write(self, contents: &[u8]) -> io::Result<()> {
        drop(self.reserved);
        self.way.iter().try_for_each(|(folder, &mode)| restore_folder(folder, mode))?;
        let is_ours = |there: Metadata| !there.is_dir() && there.permissions() == self.permissions;
        if !self.path.symlink_metadata().is_ok_and(is_ours) {
            clear(&self.path)?;
        }
        let mut file = open_empty(&self.path)?;
        // Not every file system has permissions, and only a file's owner may set them.
        file.set_permissions(self.permissions).ok();
        file.write_all(contents)
    }
}

fn holds_program(real: &Path) -> bool {
    let is_file = real.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
    let file = is_file.then(|| open_real(real, OFlags::RDONLY | OFlags::NONBLOCK).ok()).flatten();
    let start = file.map(File::from).map(start_of).unwrap_or_default();
    wasmpi_executable::split(&start).is_ok_and(|(_, component)| component.starts_with(b"\0asm"))
}

/// The real path that `path` stands for, and the folders passed on the way that ranks can change. It
/// follows no link that a rank could have made, nor a last one in /proc, which is a descriptor.
fn resolve(path: &Path, granted: &Granted) -> Result<(PathBuf, BTreeMap<PathBuf, u32>)> {
    ensure!(!path.as_os_str().as_encoded_bytes().ends_with(b"/"), io::Error::from(Errno::ISDIR));
    let (mut real, mut rest) = (PathBuf::new(), std::path::absolute(path)?);
    let (mut way, mut links) = (BTreeMap::new(), 0);
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else { return Ok((real, way)) };
        let (next, after) = (real.join(part), parts.as_path().to_owned());
        let is_last = after.as_os_str().is_empty();
        if part == Component::ParentDir {
            real.pop();
        } else if !next.is_symlink() {
            if !is_last {
                let folder = next.metadata()?;
                ensure!(folder.is_dir(), io::Error::from(Errno::NOTDIR));
                way.extend(granted.contains(&next).then(|| (next.clone(), folder.mode())));
            }
            real = next.components().collect();
        } else if is_last && (real.starts_with("/proc") || granted.may_have_made_links_in(&real)) {
            real = next;
        } else if granted.may_have_made_links_in(&real) {
            bail!(
                "{} is a link, which a rank could have made; if it is yours, give the path that it \
                 leads to",
                next.display()
            );
        } else {
            links += 1;
            ensure!(links <= MOST_LINKS, io::Error::from(Errno::LOOP));
            rest = fs::read_link(next)?.join(after);
            continue;
        }
        rest = after;
    }
}

/// Opens a file that has no other name. One that is there is kept if it can be, since the caller
/// may hold it open, or it may be all that a container was given.
fn open_empty(path: &Path) -> io::Result<File> {
    let is_plain = |metadata: Metadata| metadata.is_file() && metadata.nlink() == 1;
    if path.symlink_metadata().is_ok_and(is_plain) {
        let file = File::from(open_real(path, OFlags::WRONLY | OFlags::NONBLOCK)?);
        if is_plain(file.metadata()?) {
            return file.set_len(0).map(|()| file);
        }
    }
    clear(path)?;
    Ok(open_real(path, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)?.into())
}

/// Frees a name. A folder that has it is moved aside, since the user's files may be in there.
fn clear(path: &Path) -> io::Result<()> {
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return Ok(()) };
    let folder = open_folder(parent)?;
    match rustix::fs::unlinkat(&folder, name, AtFlags::empty()) {
        Err(Errno::NOENT) => Ok(()),
        Err(Errno::ISDIR) => {
            let aside = format!("moved-aside-{:016x}", RandomState::new().hash_one(name));
            Ok(rustix::fs::renameat(&folder, name, &folder, aside)?)
        }
        outcome => Ok(outcome?),
    }
}

/// Sees to it that a folder with this mode is at `path` again.
fn restore_folder(path: &Path, mode: u32) -> io::Result<()> {
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return Ok(()) };
    let folder = open_folder(parent)?;
    let now = rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).map(|it| it.st_mode);
    match now {
        // Only the rights that were taken from its owner come back.
        Ok(now) if FileType::from_raw_mode(now) == FileType::Directory => {
            let restored = now | mode & Mode::RWXU.bits();
            if restored != now {
                rustix::fs::chmodat(
                    &folder,
                    name,
                    Mode::from_raw_mode(restored),
                    AtFlags::empty(),
                )?;
            }
            Ok(())
        }
        _ => {
            drop(folder);
            clear(path)?;
            Ok(rustix::fs::mkdirat(open_folder(parent)?, name, Mode::from_raw_mode(mode))?)
        }
    }
}
