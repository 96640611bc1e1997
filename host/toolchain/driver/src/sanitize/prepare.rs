//! The pass before the optimizer. It saves what optimizing would lose: which variables there are,
//! which types the source gives to memory, and the faults that LLVM may assume away.

use std::collections::HashSet;
use std::rc::Rc;

use super::debug::{Debug, Shape, Type};
use super::descriptors::{Descriptors, VARIABLE, Variable};
use super::globals;
use super::layout::Layouts;
use super::library::mpi_name;
use super::polls::polls;
use super::survey::{Context, Local, Survey};
use super::text::{Body, Module, Operation, attachment, is_record, split, value};
use crate::ir::syntax::{Function, leading_type};

/// How the name of a variable that is to be watched begins. Its index and `_` follow.
pub const WATCHED: &str = "%wasmpi.variable.";
/// A call that the optimizer must take to read and write a variable. `instrument` removes it.
pub const PIN: &str = "@wasmpi.pin";

/// `UNSET` of guest/sanitizer, four times over.
const UNSET: u128 = 0x7ffd_a5a5_7ffd_a5a5_7ffd_a5a5_7ffd_a5a5;

/// If LLVM knows these, it drops blocks and stores to those that are about to be freed, or compares a
/// global's red zone along with its string.
const NOT_BUILT_IN: [&str; 7] =
    ["@malloc", "@calloc", "@realloc", "@aligned_alloc", "@free", "@strcmp", "@strncmp"];

const SUPPORT: &str = "\
declare void @__wasmpi_sanitize_v1(ptr, ptr, i64) nounwind
declare void @__wasmpi_outside_v1(ptr, i64, i64, i32) cold nomerge noreturn nounwind
declare void @__wasmpi_allocated_v1(ptr, ptr, i64, i64) nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @__wasmpi_allocated_fortran_v1(ptr, i32) nounwind willreturn
declare void @__wasmpi_regard_v1(ptr captures(none), ptr) nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @wasmpi.pin(ptr) nounwind willreturn memory(argmem: readwrite, inaccessiblemem: readwrite)
define internal void @wasmpi.within(ptr %pointer, ptr %base, i64 %last, i64 %size, ptr %variable, i32 %writes) alwaysinline nounwind {
  %address = ptrtoint ptr %pointer to i64
  %start = ptrtoint ptr %base to i64
  %offset = sub i64 %address, %start
  %fits = icmp ule i64 %offset, %last
  br i1 %fits, label %inside, label %outside
outside:
  call void @__wasmpi_outside_v1(ptr %variable, i64 %offset, i64 %size, i32 %writes)
  unreachable
inside:
  ret void
}";

/// What the second pass needs from the first.
pub struct Prepared {
    pub debug: Debug,
    /// By the index in their names.
    pub variables: Vec<Variable>,
}

/// Unless `keeps_types`, only line tables are left of the debugging information.
pub fn prepare(ir: &str, keeps_types: bool) -> (String, Prepared) {
    let mut module = Module::parse(ir);
    let (debug, layouts) = (Debug::of(&module), Layouts::of(&module));
    let mut descriptors = Descriptors::new(&debug, "early");
    let globals = globals::register(&mut module, &debug, &layouts, &mut descriptors);
    let result = |body: &Body| {
        Some((body.function()?.name.to_owned(), debug.result_of(attachment(&body.header, "dbg")?)?))
    };
    let results = module.bodies.iter().filter_map(result).collect();
    let context = Context { debug: &debug, layouts: &layouts, globals, results };
    let mut variables = Vec::new();
    for body in &mut module.bodies {
        let survey = Survey::new(body, &context);
        let rewriter = Rewriter::new(body, &survey, &context, &mut descriptors, &mut variables);
        for (index, mut lines) in rewriter.rewrite(body).into_iter().enumerate() {
            lines.retain(|line| keeps_types || !is_record(line));
            body.blocks[index].instructions = lines;
        }
        // Keeps LLVM from reading memory that the program might not.
        add_attribute(&mut body.header, "sanitize_address");
    }
    for line in &mut module.head {
        if line.starts_with("attributes ") {
            // Or LLVM may drop a `new` with its `delete`.
            *line = line.replacen(" builtin ", " \"wasmpi-kept\" ", 1);
        } else if line.starts_with("declare ")
            && matches!(Function::parse(line), Ok(Some(it)) if NOT_BUILT_IN.contains(&it.name))
        {
            add_attribute(line, "nobuiltin");
        } else if !keeps_types && line.starts_with('!') {
            keep_only_lines(line);
        }
    }
    module.head.extend(descriptors.lines.into_iter().chain([SUPPORT.into()]));
    (module.to_string(), Prepared { debug, variables })
}

/// LLVM's back end asserts that a unit with only line tables lists no variables.
fn keep_only_lines(node: &mut String) {
    if !["!DICompileUnit(", "!DISubprogram("].iter().any(|kind| node.contains(kind)) {
        return;
    }
    *node = node.replacen("emissionKind: FullDebug", "emissionKind: LineTablesOnly", 1);
    for list in ["retainedNodes", "retainedTypes", "enums", "globals", "imports"] {
        if let Some(start) = node.rfind(&format!(", {list}: !")) {
            let length = node[start + 1..].find([',', ')']).unwrap_or_default();
            node.replace_range(start..=start + length, "");
        }
    }
}

fn add_attribute(header: &mut String, attribute: &str) {
    let Ok(Some(Function { suffix, .. })) = Function::parse(header) else { return };
    let rest = suffix.trim_start_matches(" local_unnamed_addr").trim_start_matches(" unnamed_addr");
    header.insert_str(header.len() - rest.len(), &format!(" {attribute}"));
}

struct Rewriter<'a, 'b> {
    survey: &'a Survey<'a>,
    context: &'a Context<'a>,
    descriptors: &'a mut Descriptors<'b>,
    variables: &'a mut Vec<Variable>,
    is_users: bool,
    /// It is `allocate` of a C++ allocator.
    is_allocator: bool,
    /// The register of each variable that is watched, and its new name.
    watched: Vec<(&'a str, String)>,
    /// The variables whose lives have marked ends.
    scoped: HashSet<&'a str>,
    lines: Vec<String>,
    /// How many have been added.
    registers: usize,
    /// What must follow a call that is added for the present instruction.
    bundle: String,
    location: String,
}

impl<'a, 'b> Rewriter<'a, 'b> {
    fn new(
        body: &'a Body,
        survey: &'a Survey<'a>,
        context: &'a Context<'a>,
        descriptors: &'a mut Descriptors<'b>,
        variables: &'a mut Vec<Variable>,
    ) -> Self {
        let function = attachment(&body.header, "dbg").unwrap_or_default();
        let is_users = context.debug.user_file(function).is_some();
        let is_allocator = context.debug.text(function, "name") == "allocate";
        let ended = |line| match Operation::of(line) {
            Operation::Call(call) if call.name.starts_with("@llvm.lifetime.end") => {
                call.list.last().map(|it| value(it))
            }
            _ => None,
        };
        let scoped = body.instructions().filter_map(ended).collect();
        let (watched, lines, registers, bundle, location) = Default::default();
        Self {
            survey,
            context,
            descriptors,
            variables,
            is_users,
            is_allocator,
            watched,
            scoped,
            lines,
            registers,
            bundle,
            location,
        }
    }

    /// Returns the new instructions of each block.
    fn rewrite(mut self, body: &'a Body) -> Vec<Vec<String>> {
        let (polls, bundles) = (polls(body, self.survey), body.bundles());
        let rewrite = |(index, bundle): (usize, String)| {
            self.bundle = bundle;
            for line in &body.blocks[index].instructions {
                self.instruction(line, split(line).0.is_some_and(|it| polls.contains(it)));
            }
            std::mem::take(&mut self.lines)
        };
        bundles.into_iter().enumerate().map(rewrite).collect()
    }

    fn call(&mut self, call: String) {
        self.lines.push(format!("  call void {call}{}{}", self.bundle, self.location));
    }

    fn new_name(&self, register: &str) -> Option<&str> {
        self.watched.iter().find(|it| it.0 == register).map(|it| it.1.as_str())
    }

    fn instruction(&mut self, line: &'a str, polls: bool) {
        let survey = self.survey;
        self.location =
            attachment(line, "dbg").map(|it| format!(", !dbg {it}")).unwrap_or_default();
        let ((register, text), mut kept) = (split(line), line.to_owned());
        match Operation::of(line) {
            Operation::Allocate { .. } => {
                let local = register.and_then(|it| survey.locals.get_key_value(it));
                if let Some((&register, local)) = local.filter(|it| it.1.is_taken) {
                    // A name survives the optimizer, where metadata may not.
                    let name = format!("{WATCHED}{}_", self.variables.len());
                    self.variables.push(local.variable.clone());
                    self.lines.push(format!("  {name} = {text}"));
                    kept = format!("  {register} = getelementptr i8, ptr {name}, i64 0");
                    self.watched.push((register, name));
                }
            }
            Operation::Declare { pointer, .. } if self.new_name(pointer).is_some() => {
                self.begin_life(pointer, &survey.locals[pointer]);
            }
            Operation::Load { ty, pointer, is_volatile } => {
                self.check_bounds(pointer, ty, false);
                if polls && !is_volatile {
                    kept = line.replacen(" = load ", " = load volatile ", 1);
                }
            }
            Operation::Store { ty, stored, pointer, .. } => {
                self.check_bounds(pointer, ty, true);
                match ty {
                    "ptr" => self.convert(stored, survey.scalar_at(pointer)),
                    _ => self.note_cast(pointer, ty),
                }
            }
            Operation::Offset { ty, base, .. } if ty != "i8" => self.note_cast(base, ty),
            Operation::Call(call) if call.name.starts_with("@llvm.lifetime.") => {
                let pointer = call.list.last().map_or("", |it| value(it));
                if let Some(name) = self.new_name(pointer) {
                    kept = line.replacen(&format!(" {pointer})"), &format!(" {name})"), 1);
                    if call.name.contains(".end") {
                        self.pin(pointer);
                    }
                }
            }
            Operation::Call(call) if is_fortran_allocation(&call) => {
                self.lines.push(kept);
                let (array, is_fresh) =
                    (value(call.list[0]), u8::from(call.name.ends_with("Allocate")));
                return self
                    .call(format!("@__wasmpi_allocated_fortran_v1(ptr {array}, i32 {is_fresh})"));
            }
            Operation::Call(call) if mpi_name(&call).is_some() => self.regard_arguments(&call),
            Operation::Return(result)
                if !self.lines.last().is_some_and(|it| it.contains("musttail ")) =>
            {
                self.convert(result, survey.result.clone());
                for (register, _) in self.watched.clone() {
                    if !self.scoped.contains(register) && survey.locals[register].size.is_some() {
                        self.pin(register);
                    }
                }
            }
            _ => {}
        }
        self.lines.push(kept);
    }

    /// Keeps a variable in memory if a fault in its use is likely. Any other may become registers.
    fn pin(&mut self, register: &str) {
        let Local { variable, is_kept, .. } = &self.survey.locals[register];
        if *is_kept || variable.ty.as_ref().is_some_and(|ty| matches!(ty.shape, Shape::Array(_))) {
            self.call(format!("{PIN}(ptr {register})"));
        }
    }

    fn begin_life(&mut self, register: &str, local: &Local) {
        if let Some(ty) = local.variable.ty.as_ref().filter(|_| local.begins_unset)
            && matches!((&ty.shape, ty.size), (Shape::Integer | Shape::Real, 4 | 8 | 16))
        {
            let bits = ty.size * 8;
            self.lines.push(format!("  store i{bits} {}, ptr {register}", UNSET >> (128 - bits)));
        }
        self.pin(register);
    }

    /// An index into a variable is checked here, since the variable may later be dissolved. Checks
    /// that cannot fail are optimized away.
    fn check_bounds(&mut self, pointer: &'a str, ty: &str, writes: bool) {
        let base = self.survey.root(pointer);
        if let Some(Local { variable, size: Some(room), .. }) = self.survey.locals.get(base)
            && let Some(size) = self.context.layouts.accessed(ty).filter(|size| size <= room)
            && self.survey.is_indexed(pointer)
        {
            let variable = self.descriptors.variable(variable, self.context.debug, [0, *room], 0);
            let variable = self.descriptors.constant(format!("{VARIABLE} {variable}"));
            let (last, writes) = (room - size, u8::from(writes));
            self.call(format!(
                "@wasmpi.within(ptr {pointer}, ptr {base}, i64 {last}, i64 {size}, ptr {variable}, \
                 i32 {writes})"
            ));
        }
    }

    /// `pointer` is given the type `to`, by an assignment or a return.
    fn convert(&mut self, pointer: &'a str, to: Option<Rc<Type>>) {
        let Context { debug, .. } = self.context;
        let (Some((line, source)), Some(target)) =
            (self.survey.definitions.get(pointer), to.and_then(|to| debug.target(&to)))
        else {
            return;
        };
        let from = self.survey.pointee(pointer);
        if !is_telling(&target) || from.is_some_and(|from| from.identity == target.identity) {
            return;
        }
        match source {
            Operation::Call(call) if self.is_users || self.is_allocator => {
                let made = attachment(line, "heapallocsite").and_then(|ty| debug.ty(ty));
                let ty = made.map_or(target, |ty| ty.element());
                self.allocated(pointer, call, &ty);
            }
            _ if self.is_users => self.regard(pointer, Some(&target)),
            _ => {}
        }
    }

    /// The call may have allocated what it returns. Its size would then be among its arguments.
    fn allocated(&mut self, pointer: &str, call: &Function<'a>, ty: &Type) {
        let is_sum = |size: &str| {
            self.survey.definitions.get(size).is_some_and(|it| split(it.0).1.starts_with("add "))
        };
        let mut sizes = Vec::new();
        for argument in &call.list {
            match (leading_type(argument), value(argument)) {
                // A header and its data, or several arrays in one block.
                (_, size) if is_sum(size) && call.name != "@calloc" => {}
                ("i64", size) => sizes.push(size.to_owned()),
                ("i32", size) => {
                    self.registers += 1;
                    let wide = format!("%wasmpi.size.{}", self.registers);
                    self.lines.push(format!("  {wide} = zext i32 {size} to i64"));
                    sizes.push(wide);
                }
                _ => {}
            }
        }
        let [first, second] = [0, 1].map(|index| sizes.get(index).map_or("0", String::as_str));
        let ty = self.descriptors.ty(ty, self.context.debug);
        self.call(format!(
            "@__wasmpi_allocated_v1(ptr {pointer}, ptr {ty}, i64 {first}, i64 {second})"
        ));
    }

    /// Tells the library as what the program regards some memory. Without a type, as anything.
    fn regard(&mut self, pointer: &str, ty: Option<&Type>) {
        let ty = ty.map_or("null".into(), |ty| self.descriptors.ty(ty, self.context.debug));
        self.call(format!("@__wasmpi_regard_v1(ptr {pointer}, ptr {ty})"));
    }

    /// Numbers of one type are used as `ty`, through a cast that was never assigned.
    fn note_cast(&mut self, pointer: &'a str, ty: &str) {
        if !self.is_users || self.context.debug.is_fortran || ty.starts_with(['[', '{', '<']) {
            return;
        }
        let Some(pointee) = self.survey.pointee(pointer) else { return };
        let agrees = match pointee.shape {
            Shape::Integer => ty.starts_with('i'),
            Shape::Real => !ty.starts_with(['i', '%', 'p']),
            _ => return,
        };
        // Code that takes a scalar's bits apart is often hot, and its variable holds no array.
        let is_scalar =
            self.survey.locals.get(pointer).is_some_and(|it| it.size == Some(pointee.size));
        if !(agrees && self.context.layouts.size(ty) == Some(pointee.size) || is_scalar) {
            self.regard(pointer, None);
        }
    }

    /// A parameter's type may differ from that of its argument, with no assignment to show it.
    fn regard_arguments(&mut self, call: &Function<'a>) {
        for pointer in call.list.iter().filter(|it| leading_type(it) == "ptr").map(|it| value(it)) {
            let root = self.survey.root(pointer);
            let is_variable = !root.starts_with('%') || self.survey.locals.contains_key(root);
            if let Some(ty) =
                self.survey.pointee(pointer).filter(|ty| !is_variable && is_telling(ty))
            {
                self.regard(pointer, Some(&ty));
            }
        }
    }
}

/// Whether a pointer to this type says what the memory holds.
fn is_telling(ty: &Type) -> bool {
    ty.size > 0 && !matches!(ty.shape, Shape::Opaque | Shape::Character)
}

fn is_fortran_allocation(call: &Function) -> bool {
    let is_allocation =
        |kind| call.name.strip_prefix(kind).is_some_and(|it| it.starts_with("Allocate"));
    ["@_FortranAAllocatable", "@_FortranAPointer"].into_iter().any(is_allocation)
}
