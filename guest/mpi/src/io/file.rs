//! Opening, sizing, describing and closing files (MPI 5.0, section 14.2).

use super::access::Split;
use super::agreement::{agree, by_leader, together};
use super::storage::{Path, Storage};
use super::view::View;
use crate::edge::files::Mode;
use crate::info::{Info, MEMORY_KINDS};
use crate::one_sided::host_window::HostWindow;
use crate::prelude::*;

/// The standard's hints. They are kept and reported, and change nothing.
const HINTS: &[&str] = &[
    "access_style",
    "collective_buffering",
    "cb_block_size",
    "cb_buffer_size",
    "cb_nodes",
    "chunked",
    "chunked_item",
    "chunked_size",
    "io_node_list",
    "nb_proc",
    "num_io_nodes",
    "striping_factor",
    "striping_unit",
];

/// Ranks past this many do not hold a file open between calls: all of them draw on one process's
/// descriptors, of which it often has just 1,024.
const RANKS_THAT_KEEP_A_DESCRIPTOR: u32 = 64;

pub struct File {
    pub(super) comm: Rc<Comm>,
    pub(super) target: Rc<Target>,
    pub(super) storage: Storage,
    mode: i32,
    pub(super) view: RefCell<Rc<View>>,
    /// The individual file pointer, in etypes.
    pub(super) position: Cell<u64>,
    /// Rank 0's lends `_shared_position`, and its lock is that of atomic mode.
    pub(super) host_window: HostWindow,
    _shared_position: Scratch,
    pub(super) atomic: Cell<bool>,
    /// The split collective that has begun.
    pub(super) split: Cell<Option<(Split, Status)>>,
    hints: RefCell<Info>,
}

static FILES: Table<FileHandle, Rc<File>> = Table::new();

impl FileHandle {
    pub fn get(self) -> Result<Rc<File>> {
        FILES.get(self)
    }

    /// Where errors on the file are raised. `MPI_FILE_NULL` stands in for an invalid handle.
    pub fn target(self) -> Option<Rc<Target>> {
        Some(FILES.find(self).map_or_else(Target::null_file, |file| file.target.clone()))
    }
}

impl File {
    /// Whether it was opened with this `MPI_MODE_` bit.
    pub(super) fn has(&self, mode: i32) -> bool {
        self.mode & mode != 0
    }

    pub(super) fn view(&self) -> Rc<View> {
        self.view.borrow().clone()
    }

    pub(super) fn check_writable(&self) -> Result {
        ensure!(!self.has(MPI_MODE_RDONLY), MPI_ERR_READ_ONLY, "the file is open for reading only");
        Ok(())
    }

    pub(super) fn check_seekable(&self) -> Result {
        ensure!(
            !self.has(MPI_MODE_SEQUENTIAL),
            MPI_ERR_UNSUPPORTED_OPERATION,
            "the file was opened with MPI_MODE_SEQUENTIAL, so only the shared pointer reaches it"
        );
        Ok(())
    }

    pub(super) fn adopt_hints(&self, given: &Info) {
        self.hints.borrow_mut().adopt(given, HINTS.iter().copied());
    }

    /// `choose` gives the new size from the one that was asked for.
    fn resize(&self, size: i64, choose: impl FnOnce(u64) -> Result<u64>) -> Result {
        let allowed = self.check_writable().and_then(|()| self.check_seekable());
        agree(&self.comm, allowed.and_then(|()| non_negative(size, MPI_ERR_ARG)))?
            .check_same("size")?;
        by_leader(&self.comm, || self.storage.resize(choose(size as u64)?).map(|()| 0)).map(drop)
    }
}

/// Checks an access mode, and says how the first rank opens the file.
fn open_mode(amode: i32) -> Result<Mode> {
    let has = |mode| amode & mode != 0;
    let direction = amode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
    let options = MPI_MODE_CREATE
        | MPI_MODE_EXCL
        | MPI_MODE_DELETE_ON_CLOSE
        | MPI_MODE_UNIQUE_OPEN
        | MPI_MODE_SEQUENTIAL
        | MPI_MODE_APPEND;
    let problem = if amode & !(direction | options) != 0 {
        "has bits that are no access mode"
    } else if direction.count_ones() != 1 {
        "must have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR"
    } else if has(MPI_MODE_RDONLY) && has(MPI_MODE_CREATE | MPI_MODE_EXCL) {
        "cannot have MPI_MODE_CREATE or MPI_MODE_EXCL with MPI_MODE_RDONLY"
    } else if has(MPI_MODE_RDWR) && has(MPI_MODE_SEQUENTIAL) {
        "cannot have MPI_MODE_SEQUENTIAL with MPI_MODE_RDWR"
    } else {
        return Ok(Mode {
            read: !has(MPI_MODE_WRONLY),
            write: !has(MPI_MODE_RDONLY),
            create: has(MPI_MODE_CREATE),
            exclusive: has(MPI_MODE_CREATE) && has(MPI_MODE_EXCL),
        });
    };
    Err(error!(MPI_ERR_AMODE, "amode {problem}"))
}

pub fn file_open(
    comm: CommHandle,
    filename: Text,
    amode: i32,
    info: InfoHandle,
    fh: Out<FileHandle>,
) -> Result {
    let parent = comm.intra()?;
    fh.set(FileHandle::NULL);
    let checked = info.check().and(Path::read(filename)).and(open_mode(amode));
    agree(&parent, checked.map(|_| amode as u64))?.check_same("amode")?;
    let comm = parent.announce(NO_ROOT).duplicate();
    let open = |amode| {
        let keep = comm.rank < RANKS_THAT_KEEP_A_DESCRIPTOR;
        progress::take_turn();
        Storage::open(Path::read(filename)?, open_mode(amode)?, keep)
    };
    // Rank 0 goes first, so that MPI_MODE_EXCL does not fail the others.
    let mut first = None;
    by_leader(&comm, || {
        first = Some(open(amode)?);
        Ok(0)
    })?;
    let file = first.map_or_else(|| open(amode & !MPI_MODE_EXCL), Ok).and_then(|storage| {
        let position = if amode & MPI_MODE_APPEND != 0 { storage.size()? } else { 0 };
        let shared_position = Scratch::from(position.to_le_bytes().to_vec());
        Ok(File {
            comm: comm.clone(),
            target: Target::with_handler(FileHandle::NULL, Target::null_file().handler()),
            storage,
            mode: amode,
            view: RefCell::new(View::of_bytes()?.into()),
            position: position.into(),
            host_window: HostWindow::over(&comm, comm.context, &shared_position)?,
            _shared_position: shared_position,
            atomic: Cell::new(false),
            split: Cell::new(None),
            hints: RefCell::default(),
        })
    });
    let file = Rc::new(together(&comm, file)?);
    file.adopt_hints(&info.get()?);
    let handle = FILES.insert(file.clone())?;
    file.target.handle.set(handle.0);
    fh.set(handle);
    Ok(())
}

pub fn file_close(fh: Out<FileHandle>) -> Result {
    let file = fh.get().get()?;
    file.comm.synchronize();
    if file.has(MPI_MODE_DELETE_ON_CLOSE) {
        // If the file is gone already, there is nothing left to do.
        let gone = |error: &Error| error.code() == MPI_ERR_NO_SUCH_FILE;
        by_leader(&file.comm, || match file.storage.path.delete() {
            Err(error) if !gone(&error) => Err(error),
            _ => Ok(0),
        })?;
    }
    FILES.remove(fh.get())?;
    fh.set(FileHandle::NULL);
    Ok(())
}

pub fn file_delete(filename: Text, info: InfoHandle) -> Result {
    info.check()?;
    progress::take_turn();
    Path::read(filename)?.delete()
}

pub fn file_set_size(fh: FileHandle, size: i64) -> Result {
    fh.get()?.resize(size, Ok)
}

pub fn file_preallocate(fh: FileHandle, size: i64) -> Result {
    let file = fh.get()?;
    file.resize(size, |size| Ok(size.max(file.storage.size()?)))
}

pub fn file_get_size(fh: FileHandle, size: Out<i64>) -> Result {
    size.set(fh.get()?.storage.size()? as i64);
    Ok(())
}

pub fn file_get_group(fh: FileHandle, group: Out<GroupHandle>) -> Result {
    group.set(fh.get()?.comm.group.clone().publish()?);
    Ok(())
}

pub fn file_get_amode(fh: FileHandle, amode: Out<i32>) -> Result {
    amode.set(fh.get()?.mode);
    Ok(())
}

pub fn file_set_info(fh: FileHandle, info: InfoHandle) -> Result {
    fh.get()?.adopt_hints(&info.get()?);
    Ok(())
}

pub fn file_get_info(fh: FileHandle, info_used: Out<InfoHandle>) -> Result {
    let file = fh.get()?;
    let (mut hints, name) = (file.hints.borrow().clone(), &file.storage.path.name);
    if name.len() < MPI_MAX_INFO_VAL as usize {
        hints.set("filename", name.clone());
    }
    hints.set(MEMORY_KINDS.0, MEMORY_KINDS.1);
    info_used.set(hints.publish()?);
    Ok(())
}

pub fn file_set_atomicity(fh: FileHandle, flag: bool) -> Result {
    let file = fh.get()?;
    agree(&file.comm, Ok(flag.into()))?.check_same("flag")?;
    file.atomic.set(flag);
    Ok(())
}

pub fn file_get_atomicity(fh: FileHandle, flag: Out<bool>) -> Result {
    flag.set(fh.get()?.atomic.get());
    Ok(())
}

pub fn file_sync(fh: FileHandle) -> Result {
    let file = fh.get()?;
    together(&file.comm, file.storage.sync())
}
