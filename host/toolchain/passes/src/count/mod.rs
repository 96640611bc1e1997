//! Has a program count the operations that it executes, for a simulated machine's clock.
//!
//! A function adds up its own in a local, and adds that to a global before it calls or returns, so
//! an exception loses none. During each call to the host the count is in the program's memory, where
//! any host can read it; the bytes that were there are put back afterwards.
//!
//! Nothing counts within a `PMPI_` function. What libmpi does there depends on `--trace` and its
//! kin, and the machine charges for the call's transfers instead.

mod weights;

use anyhow::{Context, Result, bail};
use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::{
    BlockType, ConstExpr, FuncType, Function, GlobalSection, GlobalType, InstructionSink, MemArg,
    SectionId,
};
use wasmparser::{ExternalKind, Operator};

use crate::Module;
use crate::writer::{Additions, Site, Writer};
use weights::Weigher;

/// The name of the function that takes a sample.
pub(crate) const SAMPLER: &str = "wasmpi.sample";

/// The operations between two samples. A prime, so that no loop falls into step with it.
const SAMPLE_PERIOD: i64 = 200_003;

/// The value of [`Globals::outside`] while the program is not in MPI.
const NOT_IN_MPI: i64 = -1;

/// What a counted program and its host agree on.
#[derive(Clone, Copy)]
pub struct Counter {
    /// Where in the memory the count is, in 8 bytes.
    pub offset: u32,
    /// With this, the program now and then calls `diagnostics.explain` from the loop that it is in,
    /// with empty arguments and these bits set in the count.
    pub sample_mark: Option<u64>,
}

/// Returns `component` with its main module counting. Its line tables still fit.
pub fn component(component: &[u8], counter: Counter) -> Result<Vec<u8>> {
    crate::component::rewrite(component, &|main| module(main, counter))
}

fn module(module: &Module, counter: Counter) -> Result<Vec<u8>> {
    let is_typed = |&ty: &u32| (ty as usize) < module.types.len();
    if module.functions.len() < module.bodies.len() || !module.functions.iter().all(is_typed) {
        bail!("its functions and their types do not agree");
    }
    let first = module.globals.len() as u32;
    let explain = module.imported_function("wasmpi:mpi/diagnostics@", "explain");
    let explain = explain.filter(|&index| *module.type_of(index) == FuncType::new([I32; 6], []));
    let mut counting = Counting {
        module,
        globals: Globals { count: first, outside: first + 1, due: first + 2 },
        place: MemArg { offset: counter.offset.into(), align: 3, memory_index: 0 },
        sampling: explain.zip(counter.sample_mark),
        sampler: None,
        function: module.imported_functions() as u32,
        depth: 0,
        pending: 0,
        weigher: Weigher::default(),
    };
    let mut writer = Writer::new(module);
    writer.rewrite_code(|site| counting.rewrite(site))?;
    let mut globals = GlobalSection::new();
    for value in [0, NOT_IN_MPI, SAMPLE_PERIOD] {
        let ty = GlobalType { val_type: I64, mutable: true, shared: false };
        globals.global(ty, &ConstExpr::i64_const(value));
    }
    writer.extend_with(SectionId::Global, &globals).context("it has no globals")?;
    writer.finish()
}

#[derive(Clone, Copy)]
struct Globals {
    count: u32,
    /// The count with which the program entered MPI.
    outside: u32,
    /// The count at which the next sample is taken.
    due: u32,
}

struct Counting<'a> {
    module: &'a Module<'a>,
    globals: Globals,
    place: MemArg,
    /// The import that takes a sample, and the mark.
    sampling: Option<(u32, u64)>,
    sampler: Option<u32>,
    /// The function that is being rewritten, and how many of its blocks are open.
    function: u32,
    depth: u32,
    /// The weight of the instructions since the local was last brought up to date.
    pending: i64,
    weigher: Weigher,
}

impl Counting<'_> {
    fn rewrite(&mut self, site: &mut Site) -> Result<()> {
        use Operator::*;
        self.pending += self.weigher.weigh(&site.operator, site.bytes);
        if site.repeats_loop {
            self.sample_if_due(site);
        }
        match &site.operator {
            Block { .. } | TryTable { .. } => {
                self.depth += 1;
                return Ok(());
            }
            &Call { function_index } => {
                self.call(site, function_index);
                return Ok(());
            }
            Loop { .. } | If { .. } => {
                self.depth += 1;
                self.settle(site);
            }
            End if self.depth == 0 => {
                self.leave(site);
                self.function += 1;
            }
            End => {
                self.depth -= 1;
                self.settle(site);
            }
            Br { relative_depth } | BrIf { relative_depth } if *relative_depth == self.depth => {
                self.leave(site);
            }
            BrTable { targets } => {
                let mut depths = targets.targets().flatten().chain([targets.default()]);
                let returns = depths.any(|depth| depth == self.depth);
                if returns { self.leave(site) } else { self.settle(site) }
            }
            Br { .. } | BrIf { .. } | Else => self.settle(site),
            Return => self.leave(site),
            CallIndirect { .. } | ReturnCall { .. } | ReturnCallIndirect { .. } => self.flush(site),
            Throw { .. } | ThrowRef => self.flush(site),
            MemoryCopy { .. } | MemoryFill { .. } => {
                let [own, length] = site.scratch([I64, I32]);
                let code = &mut site.code();
                code.local_tee(length).local_get(length).i64_extend_i32_u();
                code.i64_const(weights::BULK_SHIFT).i64_shr_u();
                code.local_get(own).i64_add().local_set(own);
            }
            Try { .. } => bail!("it has exceptions of the legacy kind"),
            _ => return Ok(()),
        }
        site.keep();
        Ok(())
    }

    /// Brings the local up to date, where control may divide or join.
    fn settle(&mut self, site: &mut Site) {
        if self.pending != 0 {
            let [own] = site.scratch([I64]);
            let pending = std::mem::take(&mut self.pending);
            site.code().local_get(own).i64_const(pending).i64_add().local_set(own);
        }
    }

    /// Moves the local to the global.
    fn flush(&mut self, site: &mut Site) {
        self.settle(site);
        let ([own], count) = (site.scratch([I64]), self.globals.count);
        site.code().global_get(count).local_get(own).i64_add().global_set(count);
        site.code().i64_const(0).local_set(own);
    }

    /// The function may return here. If that ends the program, the count stays in the memory.
    fn leave(&mut self, site: &mut Site) {
        self.flush(site);
        if self.module.export("_start", ExternalKind::Func) == Some(self.function) {
            site.code().i32_const(0).global_get(self.globals.count).i64_store(self.place);
        }
    }

    fn call(&mut self, site: &mut Site, callee: u32) {
        let Globals { count, outside, .. } = self.globals;
        if callee == self.function {
            self.sample_if_due(site);
        }
        self.flush(site);
        if (callee as usize) < self.module.imported_functions() {
            let ([_, saved], place) = (site.scratch([I64, I64]), self.place);
            let code = &mut site.code();
            code.i32_const(0).i64_load(place).local_set(saved);
            code.i32_const(0).global_get(count).global_get(outside);
            code.global_get(outside).i64_const(NOT_IN_MPI).i64_eq().select().i64_store(place);
            site.keep();
            site.code().i32_const(0).local_get(saved).i64_store(place);
        } else if self.module.names.get(&callee).is_some_and(|name| name.starts_with("PMPI_")) {
            // From a local, so that a `longjmp` out of an error handler stops no later counting.
            let [_, before] = site.scratch([I64, I64]);
            site.code().global_get(count).local_tee(before).global_set(outside);
            site.keep();
            site.code().local_get(before).global_set(count);
            site.code().i64_const(NOT_IN_MPI).global_set(outside);
        } else {
            site.keep();
        }
    }

    fn sample_if_due(&mut self, site: &mut Site) {
        let Some((explain, mark)) = self.sampling else { return };
        let (globals, place) = (self.globals, self.place);
        let sampler = *self
            .sampler
            .get_or_insert_with(|| sampler(site.additions, globals, place, (explain, mark)));
        let [own] = site.scratch([I64]);
        let code = &mut site.code();
        let total = |code: &mut InstructionSink| {
            code.global_get(globals.count).local_get(own).i64_add();
        };
        total(code);
        code.global_get(globals.due).i64_ge_u().if_(BlockType::Empty);
        total(code);
        code.call(sampler).end();
    }
}

/// Adds the function that takes a sample, given the count.
fn sampler(
    additions: &mut Additions,
    globals: Globals,
    place: MemArg,
    (explain, mark): (u32, u64),
) -> u32 {
    let (mut body, [count, saved]) = (Function::new([(1, I64)]), [0, 1]);
    let code = &mut body.instructions();
    code.global_get(globals.outside).i64_const(NOT_IN_MPI).i64_ne().br_if(0);
    code.local_get(count).i64_const(SAMPLE_PERIOD).i64_add().global_set(globals.due);
    code.i32_const(0).i64_load(place).local_set(saved);
    code.i32_const(0).local_get(count).i64_const(mark.cast_signed()).i64_or().i64_store(place);
    (0..6).fold(&mut *code, |code, _| code.i32_const(0)).call(explain);
    code.i32_const(0).local_get(saved).i64_store(place).end();
    additions.function(SAMPLER, FuncType::new([I64], []), body)
}
