//! The buffers of `mpi_f08`, which come as descriptors and need not be contiguous.

use core::{ptr, slice};

use wasmpi_mpi::language::staging::{self, Stage};
use wasmpi_mpi::prelude::*;

/// The start of flang's `CFI_cdesc_t`. A [`Dimension`] follows for each of `rank`.
#[repr(C)]
struct Descriptor {
    base: *mut u8,
    element_size: u64,
    version: i32,
    rank: u8,
    rest: [u8; 3],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Dimension {
    lower: i64,
    /// -1 in the last dimension of an assumed-size array.
    extent: i64,
    /// In bytes.
    stride: i64,
}

struct Section {
    base: *mut u8,
    /// The bytes that lie together, and the dimensions over such runs.
    run: usize,
    dimensions: Vec<Dimension>,
    copy: Scratch,
    /// What the copy held before MPI could write to it. Only what differs is stored, since other
    /// requests may be filling the elements that this one leaves alone.
    before: Option<RefCell<Vec<u8>>>,
}

impl Section {
    /// Calls `visit` with each run of the program's, and its offset in the copy.
    fn for_each_run(&self, mut visit: impl FnMut(*mut u8, usize)) {
        let (mut indices, mut address) = (vec![0; self.dimensions.len()], self.base);
        for offset in (0..self.copy.len()).step_by(self.run) {
            visit(address, offset);
            for (index, dimension) in indices.iter_mut().zip(&self.dimensions) {
                (*index, address) =
                    (*index + 1, address.wrapping_offset(dimension.stride as isize));
                if *index < dimension.extent {
                    break;
                }
                (*index, address) =
                    (0, address.wrapping_offset(-(*index * dimension.stride) as isize));
            }
        }
    }
}

impl Stage for Section {
    fn refresh(&self) {
        self.copy.span().with_bytes_mut(|copy| {
            // SAFETY: the descriptor names the program's own variable, which is no part of the copy.
            self.for_each_run(|run, at| unsafe {
                ptr::copy(run, copy[at..].as_mut_ptr(), self.run)
            });
            self.before.as_ref().inspect(|before| *before.borrow_mut() = copy.into());
        });
    }

    fn write_back(&self) {
        let Some(mut before) = self.before.as_ref().map(RefCell::borrow_mut) else { return };
        self.copy.span().with_bytes(|copy| {
            self.for_each_run(|run, at| {
                for byte in (0..self.run).filter(|byte| copy[at + byte] != before[at + byte]) {
                    // SAFETY: as in `refresh`.
                    unsafe { run.add(byte).write(copy[at + byte]) };
                }
            });
            before.copy_from_slice(copy);
        });
    }
}

/// What a call does with a buffer. `common/table/src/fortran/wrappers.rs` has the same values.
const READS: u32 = 0;
const WRITES: u32 = 1;

fn refuse(message: &str, help: &str) -> ! {
    Finding::new("array-section", message.into()).help(help).fail(None)
}

/// Returns the address that a call is to use. If that is a copy's, `stage` is for `wasmpi_end_section`.
#[unsafe(no_mangle)]
unsafe extern "C" fn wasmpi_begin_section(
    descriptor: *const Descriptor,
    usage: u32,
    stage: &mut *const Section,
) -> *mut u8 {
    // SAFETY: flang wrote the descriptor, and its dimensions follow it.
    let (&Descriptor { base, element_size, .. }, dimensions) = unsafe {
        let first = descriptor.add(1).cast::<Dimension>();
        (&*descriptor, slice::from_raw_parts(first, (*descriptor).rank.into()))
    };
    let (mut run, mut rest) = (element_size as i64, dimensions);
    while let [first, later @ ..] = rest
        && (first.stride == run || first.extent == 1)
    {
        (run, rest) = (run * first.extent, later);
    }
    let size = rest.iter().fold(run, |size, dimension| size * dimension.extent);
    *stage = ptr::null();
    if rest.is_empty() || size <= 0 {
        return base;
    } else if ![READS, WRITES].contains(&usage) {
        refuse(
            "MPI is to keep the address of an array section that is not contiguous",
            "give a whole array, or a section without gaps",
        );
    }
    let Some(copy) = size.try_into().ok().and_then(|size| Scratch::new(size).ok()) else {
        refuse(
            "there is no memory left for a copy of an array section",
            "allow more with --memory",
        );
    };
    let before = (usage == WRITES).then(RefCell::default);
    let section =
        Rc::new(Section { base, run: run as usize, dimensions: rest.into(), copy, before });
    section.refresh();
    let address = ptr::with_exposed_provenance_mut(section.copy.span().address());
    *stage = Rc::into_raw(section);
    address
}

/// Follows the call, which made `request` or used `window` unless they are 0.
#[unsafe(no_mangle)]
unsafe extern "C" fn wasmpi_end_section(stage: *const Section, request: u32, window: u32) {
    if stage.is_null() {
        return;
    }
    // SAFETY: it is from `wasmpi_begin_section`, and comes here once.
    let section = unsafe { Rc::from_raw(stage) };
    if request != 0 {
        return staging::attach(RequestHandle(request), section);
    }
    if window != 0 {
        let completed = wasmpi_mpi::one_sided::complete_locally(WinHandle(window));
        if let Some((error, target)) = completed.err().zip(WinHandle(window).target()) {
            target.handle_error(error);
        }
    }
    section.write_back();
}
