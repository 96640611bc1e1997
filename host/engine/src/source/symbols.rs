//! Turns code offsets into function names and source lines, from a program's own DWARF.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use gimli::{AttributeValue, Reader as _, UnitOffset, UnitRef};
use rustc_hash::FxHashMap;
use wasmpi_target::CODE_MAP_SECTION;

use super::Location;
use super::code_map::CodeMap;
use super::module::Module;
use crate::text::tidied;

type Reader = gimli::EndianArcSlice<gimli::LittleEndian>;

/// Where the compilers see the sources of libraries, which reports pass over.
const SYSTEM_PREFIXES: [&str; 5] = ["/wasmpi/", "/usr/include/", "/usr/lib/", "/rustc/", "/rust/"];
/// The same, for folders that may lie anywhere.
const SYSTEM_FOLDERS: [&str; 3] = ["/registry/src/", "/git/checkouts/", "/rustlib/src/"];
/// How far back to look for a line when the optimiser left an instruction without one.
const LINE_SEARCH_BYTES: u64 = 256;

/// The outermost function of a program.
const START: &str = "_start";

/// One function on a stack. An offset stands for several if calls were inlined.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// The user's own code.
    User(Arc<Location>),
    /// A library's code, or code without line tables, by name.
    Library(String),
}

/// The debugging information of one program.
#[derive(Default)]
pub struct Symbols {
    component: Arc<[u8]>,
    module: Module,
    dwarf: Option<addr2line::Context<Reader>>,
    code_map: CodeMap,
    resolved: FxHashMap<u32, Arc<[Symbol]>>,
    /// Whether each offset lies in a `try` that has a handler.
    handlers: FxHashMap<u32, bool>,
    user_has_handler: OnceCell<bool>,
}

impl Symbols {
    /// Reads what it can: a damaged or stripped program merely has no names or lines.
    pub fn load(component: Arc<[u8]>) -> Self {
        let module = Module::find(&component).unwrap_or_default();
        let whole = Reader::new(component.clone(), gimli::LittleEndian);
        let sections = gimli::Dwarf::load(|id| -> gimli::Result<_> {
            Ok(whole.range(module.custom_sections.get(id.name()).cloned().unwrap_or_default()))
        });
        let dwarf = sections.and_then(addr2line::Context::from_dwarf).ok();
        let code_map = module.custom_sections.get(CODE_MAP_SECTION).cloned().unwrap_or_default();
        let code_map = CodeMap::read(component.get(code_map).unwrap_or_default());
        Self { component, module, dwarf, code_map, ..Self::default() }
    }

    /// Judged by `main`, since libraries may bring line tables of their own. A standalone program
    /// cannot read its own bytes, so it has no code here, and lacks nothing.
    pub fn lacks_line_tables(&self) -> bool {
        let mains = self.module.names.iter().filter(|(_, name)| plain_name(name) == "main");
        let bodies = mains.filter_map(|(&index, _)| self.module.body(index));
        let mut symbols = bodies.flat_map(|body| self.look_up(body.end - 1));
        !self.module.code.is_empty() && !symbols.any(|symbol| matches!(symbol, Symbol::User(_)))
    }

    /// The functions at an offset into the core module, innermost first.
    pub fn at(&mut self, offset: u32) -> Arc<[Symbol]> {
        if let Some(known) = self.resolved.get(&offset) {
            return known.clone();
        }
        let symbols: Arc<[Symbol]> = self.look_up(self.position(offset)).into();
        self.resolved.insert(offset, symbols.clone());
        symbols
    }

    /// Whether the fixed-size frames of these functions need more than the C stack has.
    pub fn overflows(&self, stack: &[u32]) -> bool {
        let sizes = stack.iter().filter_map(|&offset| {
            self.module.frame_size(&self.component, self.position(offset)).map(u64::from)
        });
        self.module.stack_size.is_some_and(|size| sizes.sum::<u64>() > size.into())
    }

    /// Whether one of these functions has a variable-length array, or calls `alloca`.
    pub fn has_variable_frame(&self, stack: &[u32]) -> bool {
        let is_variable =
            |&offset| self.module.has_variable_frame(&self.component, self.position(offset));
        BTreeSet::from_iter(stack).into_iter().any(is_variable)
    }

    /// The pointer by which the program knows an offset into its memory, if null pointers trap in it.
    pub fn pointer_to(&self, offset: u64) -> Option<u32> {
        (self.module.bias > 0).then(|| (offset as u32).wrapping_add(self.module.bias))
    }

    /// Whether one of these functions has a handler for exceptions, or the host cut the stack short.
    /// If the stack is not exact, any handler in them counts, and any in the user's code.
    pub fn may_catch(&mut self, stack: &[u32], is_exact: bool) -> bool {
        let start = [Symbol::Library(START.into())];
        let is_whole = stack.last().is_some_and(|&offset| *self.at(offset) == start);
        if !is_whole
            || stack.len() >= crate::limits::RUNAWAY_DEPTH
            || !is_exact && self.user_has_handler()
        {
            return true;
        }
        stack.iter().any(|&offset| {
            let (module, position) = (&self.module, self.position(offset));
            *self.handlers.entry(offset).or_insert_with(|| match is_exact {
                true => module.has_handler(&self.component, position),
                false => module.handlers(&self.component, position).next().is_some(),
            })
        })
    }

    fn user_has_handler(&self) -> bool {
        let has_lines_of_user = |body: &Range<usize>| {
            let handlers = self.module.handlers(&self.component, body.start);
            let mut places = handlers.flat_map(|handler| [handler, body.end - 1]);
            places.any(|place| self.look_up(place).iter().any(|it| matches!(it, Symbol::User(_))))
        };
        let find = || self.lacks_line_tables() || self.module.bodies.iter().any(has_lines_of_user);
        *self.user_has_handler.get_or_init(find)
    }

    fn position(&self, offset: u32) -> usize {
        self.module.start.saturating_add(offset as usize)
    }

    /// The lines of the user's code that call an MPI procedure directly, from C or Fortran.
    pub fn calls_to(&self, procedure: &str) -> Vec<Arc<Location>> {
        let is_procedure = |name: &str| {
            let name = name.trim_start_matches(['P', 'p']).trim_end_matches('_');
            name.eq_ignore_ascii_case(procedure)
        };
        let code = self.component.get(self.module.code.clone()).unwrap_or_default();
        let mut lines = Vec::new();
        for (&index, _) in self.module.names.iter().filter(|(_, name)| is_procedure(name)) {
            let call = wasmpi_target::padded_call(index);
            for (at, _) in code.windows(call.len()).enumerate().filter(|(_, bytes)| *bytes == call)
            {
                if let Some(Symbol::User(line)) = self.look_up(self.module.code.start + at).first()
                {
                    lines.push(line.clone());
                }
            }
        }
        lines.sort();
        lines.dedup();
        lines
    }

    fn look_up(&self, position: usize) -> Vec<Symbol> {
        let Some((index, body)) = self.module.function_at(position) else { return Vec::new() };
        let address = |position| self.code_map.original((position - self.module.code.start) as u64);
        let name = self.module.names.get(&index).map(|name| plain_name(name).to_owned());
        let name = name.unwrap_or_else(|| format!("function {index}"));
        let addresses = address(position).zip(address(body.start));
        let described = addresses.and_then(|(address, start)| self.describe(address, start, &name));
        described.filter(|symbols| !symbols.is_empty()).unwrap_or(vec![Symbol::Library(name)])
    }

    /// Line tables name a function only if something was inlined into it. Otherwise it is `name`.
    fn describe(&self, address: u64, function_start: u64, name: &str) -> Option<Vec<Symbol>> {
        let dwarf = self.dwarf.as_ref()?;
        let unit = dwarf.find_dwarf_and_unit(address).skip_all_loads()?;
        let has_line = |&address: &u64| {
            let location = dwarf.find_location(address).ok().flatten();
            location.is_some_and(|location| location.line.is_some())
        };
        let earliest = address.saturating_sub(LINE_SEARCH_BYTES).max(function_start);
        let address = (earliest..=address).rev().find(has_line).unwrap_or(address);

        let directory = unit.comp_dir.as_ref().and_then(|folder| folder.to_string_lossy().ok());
        let mut frames = dwarf.find_frames(address).skip_all_loads().ok()?;
        let mut symbols = Vec::new();
        while let Some(frame) = frames.next().ok()? {
            let given = frame.dw_die_offset.and_then(|entry| source_name(unit, entry));
            let function = tidied(given.as_deref().map_or(name, plain_name));
            symbols.push(match frame.location {
                Some(addr2line::Location { file: Some(path), line: Some(line), column })
                    if !is_system(path) =>
                {
                    let (directory, file) = split(path, directory.as_deref().unwrap_or_default());
                    let (directory, file, column) =
                        (tidied(directory), tidied(file), column.unwrap_or(0));
                    Symbol::User(Arc::new(Location { file, line, column, function, directory }))
                }
                _ => Symbol::Library(function),
            });
        }
        Some(symbols)
    }
}

/// A function's name as the source spells it, which needs no demangling in any language.
fn source_name(unit: UnitRef<Reader>, mut offset: UnitOffset) -> Option<String> {
    // An inlined call refers to its function's definition, and that to its declaration.
    for _ in 0..3 {
        let entry = unit.entry(offset).ok()?;
        if let Some(name) = entry.attr_value(gimli::DW_AT_name) {
            return Some(unit.attr_string(name).ok()?.to_string_lossy().ok()?.into_owned());
        }
        let origin = entry.attr_value(gimli::DW_AT_abstract_origin);
        match origin.or_else(|| entry.attr_value(gimli::DW_AT_specification))? {
            AttributeValue::UnitRef(next) => offset = next,
            _ => return None,
        }
    }
    None
}

/// A function's name without what the compiler and the linker add to it.
pub(super) fn plain_name(linked: &str) -> &str {
    match linked {
        "__main_argc_argv" | "__original_main" | "_QQmain" => "main",
        // flang spells the procedure `p` of the module `m` as `_QMmPp`.
        _ if linked.starts_with("_Q") => linked.rsplit('P').next().unwrap_or(linked),
        _ => linked,
    }
}

fn is_system(path: &str) -> bool {
    SYSTEM_PREFIXES.iter().any(|prefix| path.starts_with(prefix))
        || SYSTEM_FOLDERS.iter().any(|folder| path.contains(folder))
}

/// Splits the compiler's working directory off a path, to name a file as its user did.
pub(super) fn split<'a>(path: &'a str, directory: &'a str) -> (&'a str, &'a str) {
    let inside = path.strip_prefix(directory.trim_end_matches('/'));
    match inside.and_then(|rest| rest.strip_prefix('/')) {
        Some(file) if !directory.is_empty() => (directory, file.trim_start_matches("./")),
        _ => ("", path),
    }
}
