//! Making, describing and freeing windows.

use core::any::Any;

use transport::Update;

use super::epoch::Epochs;
use super::host_window::HostWindow;
use super::regions::Regions;
use super::segment::{Segment, Share};
use super::transfer::InFlight;
use super::watch::Watch;
use crate::edge::host::races::Step;
use crate::edge::sanitizer::Allocation;
use crate::info::{Info, MEMORY_KINDS};
use crate::objects::attributes;
use crate::prelude::*;

/// The standard's hints, with their defaults. They are kept and reported, and change nothing.
const HINTS: &[(&str, &str)] = &[
    ("no_locks", "false"),
    ("accumulate_ordering", "rar,raw,war,waw"),
    ("accumulate_ops", "same_op_no_op"),
    ("mpi_accumulate_granularity", "0"),
    ("same_size", "false"),
    ("same_disp_unit", "false"),
    ("alloc_shared_noncontig", "false"),
];

pub struct Window {
    pub(super) comm: Rc<Comm>,
    pub(super) target: Rc<Target>,
    pub(super) epochs: Epochs,
    pub(super) in_flight: InFlight,
    /// Carries the notices of `MPI_Win_post`.
    pub(super) posts: Channel,
    /// Carries the notices of `MPI_Win_complete`.
    pub(super) completions: Channel,
    pub(super) host_window: HostWindow,
    /// Under `--check`. It is dropped before the memory that it watches.
    pub(super) watch: Option<Box<Watch>>,
    /// Lends `_dimensions`, so that a rank whose access was refused can say why.
    dimensions_window: HostWindow,
    _dimensions: Scratch,
    part: Part,
    attached: RefCell<Regions>,
    hints: RefCell<Info>,
}

/// The caller's part of a window. The predefined attributes point into it.
struct Part {
    flavor: Cell<i32>,
    model: Cell<i32>,
    base: usize,
    size: Cell<isize>,
    unit: Cell<i32>,
    /// The memory, if MPI allocated it.
    allocation: Allocation,
    /// The same, if other ranks have it too. Its type would link it into every program with a window.
    segment: Option<Box<dyn Any>>,
}

static WINDOWS: Table<WinHandle, Rc<Window>> = Table::new();

impl WinHandle {
    #[inline]
    pub fn get(self) -> Result<Rc<Window>> {
        WINDOWS.get(self)
    }

    /// Where errors on the window are raised, if the handle is valid.
    pub fn target(self) -> Option<Rc<Target>> {
        WINDOWS.find(self).map(|window| window.target.clone())
    }
}

/// Checks memory that the program offers to a window.
fn offered(base: usize, size: i64) -> Result<Span> {
    let size = non_negative(size, MPI_ERR_SIZE)?;
    Buffer::new(base, &"base").bytes(size).map_err(|error| error.with_code(MPI_ERR_BASE))
}

impl Part {
    fn new(flavor: i32, base: usize, size: i64, unit: i64) -> Result<Part> {
        ensure!(unit > 0, MPI_ERR_DISP, "disp_unit is {unit}, but must be positive");
        // The attribute `MPI_WIN_DISP_UNIT` is an `int`.
        ensure!(unit <= i32::MAX.into(), MPI_ERR_DISP, "disp_unit is {unit}, but must fit an int");
        Ok(Part {
            flavor: flavor.into(),
            model: MPI_WIN_UNIFIED.into(),
            base,
            size: Cell::new(size as isize),
            unit: Cell::new(unit as i32),
            allocation: Allocation::default(),
            segment: None,
        })
    }

    fn allocate(flavor: i32, size: i64, unit: i64, info: InfoHandle) -> Result<Part> {
        let length = non_negative(size, MPI_ERR_SIZE)? as usize;
        let mut part = Part::new(flavor, 0, size, unit)?;
        if length > 0 {
            part.allocation = Allocation::new(length, info.get()?.alignment())?;
            part.base = part.allocation.address();
        }
        Ok(part)
    }
}

impl Window {
    fn create(parent: CommHandle, part: Part, info: InfoHandle) -> Result<WinHandle> {
        let parent = parent.intra()?;
        let memory = offered(part.base, part.size.get() as i64)?;
        let mut hints = Info::of(HINTS);
        adopt_hints(&mut hints, info)?;

        let comm = parent.announce(NO_ROOT).duplicate();
        let unit = part.unit.get() as u32;
        let host_window = HostWindow::open(&comm, comm.context, unit, memory)?;
        let dimensions = Scratch::from([memory.len(), unit].map(u32::to_le_bytes).concat());
        let dimensions_window = HostWindow::over(&comm, comm.context | 1, &dimensions)?;
        let fixed = (part.flavor.get() != MPI_WIN_FLAVOR_DYNAMIC).then_some(memory);
        let watch = findings::checking().then(|| Watch::open(&comm, fixed, unit));
        let target = Target::new(WinHandle::NULL);
        let handle = WINDOWS.insert(Rc::new(Window {
            posts: comm.announce(NO_ROOT),
            // The barrier, after which every member's host windows are open.
            completions: comm.synchronize(),
            comm,
            target: target.clone(),
            epochs: Epochs::default(),
            in_flight: InFlight::default(),
            host_window,
            watch,
            dimensions_window,
            _dimensions: dimensions,
            part,
            attached: RefCell::default(),
            hints: hints.into(),
        }))?;
        target.handle.set(handle.0);
        Ok(handle)
    }

    /// What C reads for a predefined key: the base, or the address of an integer that lives as long
    /// as the window. Any other key gives `None`.
    pub fn predefined_attribute(&self, keyval: i32) -> Option<usize> {
        Some(match keyval {
            MPI_WIN_BASE => self.part.base,
            MPI_WIN_SIZE => address_of(&self.part.size),
            MPI_WIN_DISP_UNIT => address_of(&self.part.unit),
            MPI_WIN_CREATE_FLAVOR => address_of(&self.part.flavor),
            MPI_WIN_MODEL => address_of(&self.part.model),
            _ => return None,
        })
    }

    #[inline]
    pub(super) fn is_dynamic(&self) -> bool {
        self.part.flavor.get() == MPI_WIN_FLAVOR_DYNAMIC
    }

    /// Tells `--check` of a step towards a member, or towards all.
    #[inline]
    pub(super) fn note(&self, step: Step, target: Option<u32>, assertion: i32) {
        self.watch.as_ref().inspect(|watch| watch.step(step, target, assertion));
    }

    fn check_dynamic(&self) -> Result {
        ensure!(self.is_dynamic(), MPI_ERR_RMA_FLAVOR, "win is not from MPI_Win_create_dynamic");
        Ok(())
    }

    /// Checks a rank among the call's arguments. `MPI_PROC_NULL` gives `None`.
    #[inline]
    pub(super) fn member(&self, rank: i32) -> Result<Option<u32>> {
        (rank != MPI_PROC_NULL).then(|| self.comm.check_peer(rank, MPI_ERR_RANK)).transpose()
    }

    /// Asks for the size in bytes and the displacement unit of a member's part.
    pub(super) fn dimensions_of(&self, rank: u32) -> (u32, u32) {
        let word = self.dimensions_window.exchange_word(rank, Update::Keep, 0);
        (word as u32, (word >> 32) as u32)
    }
}

fn adopt_hints(hints: &mut Info, given: InfoHandle) -> Result {
    hints.adopt(&given.get()?, HINTS.iter().map(|hint| hint.0));
    Ok(())
}

pub fn win_create(
    base: usize,
    size: i64,
    disp_unit: i64,
    info: InfoHandle,
    comm: CommHandle,
    win: Out<WinHandle>,
) -> Result {
    let part = Part::new(MPI_WIN_FLAVOR_CREATE, base, size, disp_unit)?;
    win.set(Window::create(comm, part, info)?);
    Ok(())
}

pub fn win_allocate(
    size: i64,
    disp_unit: i64,
    info: InfoHandle,
    comm: CommHandle,
    baseptr: Out<usize>,
    win: Out<WinHandle>,
) -> Result {
    let part = Part::allocate(MPI_WIN_FLAVOR_ALLOCATE, size, disp_unit, info)?;
    create_allocated(comm, part, info, baseptr, win)
}

pub fn win_allocate_shared(
    size: i64,
    disp_unit: i64,
    info: InfoHandle,
    comm: CommHandle,
    baseptr: Out<usize>,
    win: Out<WinHandle>,
) -> Result {
    let members = comm.intra()?;
    let own_size = if members.size() == 1 { size } else { 0 };
    let mut part = Part::allocate(MPI_WIN_FLAVOR_SHARED, own_size, disp_unit, info)?;
    if members.size() > 1 {
        let (length, alignment) = (non_negative(size, MPI_ERR_SIZE)?, info.get()?.alignment());
        let mut segment = Segment::create(&members, length, disp_unit as u32, alignment)?;
        // Where parts may lie apart, MPICH and Open MPI give an empty one no address.
        if info.get()?.get("alloc_shared_noncontig") == Some(b"true") {
            segment
                .shares
                .iter_mut()
                .filter(|share| share.size == 0)
                .for_each(|share| share.base = 0);
        }
        (part.base, part.size) =
            (segment.shares[members.rank as usize].base, Cell::new(size as isize));
        part.segment = Some(Box::new(segment));
    }
    create_allocated(comm, part, info, baseptr, win)
}

fn create_allocated(
    comm: CommHandle,
    part: Part,
    info: InfoHandle,
    baseptr: Out<usize>,
    win: Out<WinHandle>,
) -> Result {
    let base = part.base;
    win.set(Window::create(comm, part, info)?);
    baseptr.set(base);
    Ok(())
}

pub fn win_shared_query(
    win: WinHandle,
    rank: i32,
    size: OutCount,
    disp_unit: OutCount,
    baseptr: Out<usize>,
) -> Result {
    let window = win.get()?;
    ensure!(!window.is_dynamic(), MPI_ERR_RMA_FLAVOR, "a dynamic window has no memory to query");
    let (part, member) = (&window.part, window.member(rank)?);
    let share = match (part.segment.as_ref().and_then(|it| it.downcast_ref()), member) {
        (Some(Segment { shares, .. }), Some(member)) => shares[member as usize],
        (Some(Segment { shares, .. }), None) => {
            *shares.iter().find(|it| it.size > 0).unwrap_or(&shares[0])
        }
        (None, Some(other)) if other != window.comm.rank => Share { base: 0, size: 0, unit: 1 },
        (None, _) => {
            Share { base: part.base, size: part.size.get() as u64, unit: part.unit.get() as u32 }
        }
    };
    size.set(share.size as i64);
    baseptr.set(share.base);
    disp_unit.set(share.unit.into());
    Ok(())
}

pub fn win_create_dynamic(info: InfoHandle, comm: CommHandle, win: Out<WinHandle>) -> Result {
    win.set(Window::create(comm, Part::new(MPI_WIN_FLAVOR_DYNAMIC, 0, 0, 1)?, info)?);
    Ok(())
}

pub fn win_attach(win: WinHandle, base: usize, size: i64) -> Result {
    let window = win.get()?;
    window.check_dynamic()?;
    let memory = offered(base, size)?;
    window.attached.borrow_mut().attach(base, memory.len() as usize)?;
    window.host_window.attach(memory);
    window.watch.as_ref().inspect(|watch| watch.attach(memory));
    Ok(())
}

pub fn win_detach(win: WinHandle, base: Buffer) -> Result {
    let window = win.get()?;
    window.check_dynamic()?;
    let length = window.attached.borrow_mut().detach(base.address)?;
    if length > 0 {
        window.host_window.detach(base.span(length as u64)?);
        window.watch.as_ref().inspect(|watch| watch.detach(base.address));
    }
    Ok(())
}

pub fn win_free(win: Out<WinHandle>) -> Result {
    let handle = win.get();
    let window = handle.get()?;
    window.epochs.check_all_closed()?;
    attributes::delete_all(handle.0)?;
    // Until the last member is here, it may still be using the caller's memory.
    window.comm.synchronize();
    WINDOWS.remove(handle)?;
    win.set(WinHandle::NULL);
    Ok(())
}

pub fn win_get_group(win: WinHandle, group: Out<GroupHandle>) -> Result {
    group.set(win.get()?.comm.group.clone().publish()?);
    Ok(())
}

pub fn win_set_info(win: WinHandle, info: InfoHandle) -> Result {
    adopt_hints(&mut win.get()?.hints.borrow_mut(), info)
}

pub fn win_get_info(win: WinHandle, info_used: Out<InfoHandle>) -> Result {
    let mut hints = win.get()?.hints.borrow().clone();
    hints.set(MEMORY_KINDS.0, MEMORY_KINDS.1);
    info_used.set(hints.publish()?);
    Ok(())
}

pub fn win_set_name(win: WinHandle, win_name: Text) -> Result {
    win.get()?;
    naming::set(win, win_name)
}

pub fn win_get_name(win: WinHandle, win_name: Text, resultlen: Out<i32>) -> Result {
    if win != WinHandle::NULL {
        win.get()?;
    }
    naming::get(win, win_name, resultlen)
}
