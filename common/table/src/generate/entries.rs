//! The Rust source of the `PMPI_` entry points, which `guest/abi` includes.
//!
//! An entry point opens a frame, wraps each raw argument in its checked type, and calls the
//! chapter's function.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::fortran::Binding;
use crate::{Direction, Form, Handle, Kind, Parameter, Procedure, Shape, Width, procedures};

/// All entry points.
pub fn entries() -> String {
    let procedures = procedures();
    let for_fortran = procedures.iter().filter_map(Binding::of).filter(Binding::has_own_entry);
    procedures.iter().map(entry).chain(for_fortran.map(|it| fortran_entry(&it))).collect()
}

/// As C's entry point, but the chapter's function is told the language.
fn fortran_entry(binding: &Binding) -> String {
    let procedure = binding.procedure;
    let declare = |p: &Parameter| format!("r#{}: {}", p.name, raw_type(p, false));
    let parameters = Vec::from_iter(procedure.parameters.iter().map(declare)).join(", ");
    let language = if binding.has_narrow_addresses() { "FortranInteger" } else { "FortranAddress" };
    let body = description(procedure) + &framed(procedure, &invocation_from(procedure, language));
    let name = binding.own_entry();
    format!(
        "#[unsafe(no_mangle)]\npub extern \"C\" fn {name}({parameters}) -> i32 {{\n    {body}\n}}\n"
    )
}

fn entry(procedure: &Procedure) -> String {
    let declare = |p: &Parameter| format!("r#{}: {}", p.name, raw_type(p, procedure.large));
    let parameters: Vec<_> = procedure.fixed_parameters().map(declare).collect();
    let (returns, body) = match procedure.returns {
        None => ("i32", framed(procedure, &invocation(procedure))),
        Some(Kind::Handle(kind)) => {
            ("usize", format!("{kind:?}Handle::store({})", invocation(procedure)))
        }
        Some(Kind::Double) => ("f64", invocation(procedure)),
        Some(Kind::Aint) => ("isize", invocation(procedure)),
        Some(_) => ("i32", invocation(procedure)),
    };
    let body = match &procedure.implementation {
        Some(function) if procedure.shortcut => {
            let names = procedure.parameters.iter().map(|p| format!("r#{}", p.name));
            let (names, parameters) = (Vec::from_iter(names).join(", "), parameters.join(", "));
            format!(
                "#[inline(never)] fn in_full({parameters}) -> i32 {{ {body} }}\n    \
                 let done = call::is_plain() && wasmpi_mpi::{function}_shortcut(&PROCEDURE, {names});\n    \
                 if done {{ MPI_SUCCESS }} else {{ in_full({names}) }}"
            )
        }
        _ => body,
    };
    format!(
        "#[unsafe(no_mangle)]\npub extern \"C\" fn {}({}) -> {returns} {{\n    {}{body}\n}}\n",
        procedure.entry_point(),
        parameters.join(", "),
        description(procedure),
    )
}

/// The Rust type in which C passes a parameter.
fn raw_type(parameter: &Parameter, large: bool) -> &'static str {
    match parameter.kind.width(large) {
        _ if parameter.is_address() => "usize",
        Width::Int => "i32",
        Width::Pointer if is_number(parameter.kind) => "isize",
        Width::Pointer => "usize",
        Width::Int64 => "i64",
    }
}

/// Whether chapters get it as an `i64`, since its width depends on the form or on the target.
fn is_number(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, Count | AintCount | BigCount | Aint | Displacement)
}

/// Statements that evaluate `invocation` in a frame and give the error code. Each parameter must
/// be in scope under its own name, with its `raw_type`, and so must the [`description`].
fn framed(procedure: &Procedure, invocation: &str) -> String {
    if procedure.tool {
        let starts = procedure.name == "MPI_T_init_thread";
        return format!("wasmpi_mpi::tools::run({starts}, || {invocation})");
    }
    let shown = || shown(procedure);
    // A handle that the call replaces is kept as it came.
    let value = |(p, _): (&Parameter, char)| match p.direction {
        Direction::In => format!("r#{} as i64", p.name),
        _ => format!("Out::<usize>::peek(r#{}) as i64", p.name),
    };
    let values: Vec<_> = shown().map(value).collect();
    let owner = shown().enumerate().find_map(|(position, (p, _))| match p.kind {
        Kind::Handle(Handle::Comm) if procedure.chapter.name == "io" => None,
        Kind::Handle(kind @ (Handle::Comm | Handle::Win | Handle::File | Handle::Session)) => {
            Some(format!("{kind:?}Handle::load(arguments[{position}] as usize).target()"))
        }
        Kind::Handle(Handle::Errhandler) if p.direction == Direction::In => {
            Some(format!("ErrhandlerHandle::load(arguments[{position}] as usize).target()"))
        }
        _ => None,
    });
    let owner = match owner {
        Some(owner) => owner,
        None if procedure.chapter.name == "io" => "FileHandle::NULL.target()".into(),
        None => "None".into(),
    };
    let values = values.join(", ");
    format!(
        "call::run(&PROCEDURE, &[{values}], |arguments| {owner}, #[inline(always)] || {invocation})"
    )
}

/// The item `PROCEDURE`, for an entry point that opens a frame.
fn description(procedure: &Procedure) -> String {
    if procedure.tool || procedure.returns.is_some() {
        return String::new();
    }
    let layout: String =
        shown(procedure).map(|(p, letter)| format!("{letter}{} ", p.name)).collect();
    let makes_request =
        |p: &Parameter| p.kind == Kind::Handle(Handle::Request) && p.direction == Direction::Out;
    let nonblocking =
        procedure.parameters.iter().any(makes_request) || procedure.name.starts_with("MPI_Start");
    format!(
        "static PROCEDURE: Procedure = Procedure {{ name: {:?}, layout: {:?}, fingerprint: {}, \
         anytime: {}, nonblocking: {nonblocking} }};\n    ",
        procedure.name,
        layout.trim_end(),
        fingerprint(procedure.plain_name()),
        procedure.anytime,
    )
}

fn shown(procedure: &Procedure) -> impl Iterator<Item = (&Parameter, char)> {
    procedure.parameters.iter().filter_map(|p| Some((p, shown_as(p)?)))
}

/// The letter by which `report::describe` knows how to show a parameter, if the frame holds it.
fn shown_as(parameter: &Parameter) -> Option<char> {
    match (parameter.kind, parameter.direction, parameter.shape) {
        (_, _, Shape::Array) | (_, Direction::Out, _) => None,
        (Kind::Handle(_), ..) => Some('H'),
        (_, Direction::InOut, _) => None,
        (Kind::Rank, ..) => Some('R'),
        (Kind::Tag, ..) => Some('T'),
        (Kind::String, ..) => Some('S'),
        (Kind::Count | Kind::BigCount, ..) => Some('C'),
        (Kind::Raw(_) | Kind::Varargs, ..) => None,
        _ => (!parameter.is_address()).then_some('N'),
    }
}

/// FNV-1a.
fn fingerprint(name: &str) -> u32 {
    name.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The call of the chapter's function.
fn invocation(procedure: &Procedure) -> String {
    invocation_from(procedure, "C")
}

fn invocation_from(procedure: &Procedure, language: &str) -> String {
    let Some(function) = &procedure.implementation else {
        return "Err(call::unsupported())".into();
    };
    let passed = procedure.fixed_parameters();
    let mut arguments: Vec<_> = passed.map(|p| argument(p, procedure)).collect();
    if let Some(form) = procedure.form {
        let added = match form {
            Form::Blocking => 0,
            Form::Nonblocking => 1,
            Form::Persistent => 2,
        };
        let fields = arguments.split_off(arguments.len() - added).join(", ");
        let fields = if added == 0 { fields } else { format!("({fields})") };
        arguments.push(format!("Form::{form:?}{fields}"));
    }
    if Binding::of(procedure).is_some_and(|binding| binding.has_own_entry()) {
        arguments.push(format!("wasmpi_mpi::caching::Language::{language}"));
    }
    format!("wasmpi_mpi::{function}({})", arguments.join(", "))
}

/// The expression that wraps a raw argument in its checked type.
fn argument(parameter: &Parameter, &Procedure { large, tool, .. }: &Procedure) -> String {
    let (raw, name) = (format!("r#{}", parameter.name), format!("&{:?}", parameter.name));
    let convention = if large { "LargeCount" } else { "C" };
    let wide = match parameter.kind.width(large) {
        Width::Int => "false",
        Width::Pointer => "IS_64_BIT",
        Width::Int64 => "true",
    };
    let counts = is_number(parameter.kind);
    match (parameter.kind, parameter.direction, parameter.shape) {
        (Kind::Buffer, ..) => format!("Buffer::new({raw}, {name})"),
        (Kind::String, ..) => format!("Text::new({raw}, {name})"),
        (Kind::Function { .. }, ..) => format!("Callback::new({raw}, Convention::{convention})"),
        (_, _, Shape::Array) if counts => format!("Counts::new({raw}, {name}, {wide})"),
        (_, _, Shape::Array) => format!("Array::new({raw}, {name})"),
        (_, Direction::Out | Direction::InOut, _) if tool => format!("Out::at({raw})"),
        (Kind::Status, Direction::In, _) => format!("Out::<Status>::new({raw}, {name})?.get()"),
        (Kind::Status, Direction::Out, _) => format!("StatusOut::new({raw}, {name})?"),
        (Kind::Handle(kind), Direction::In, _) => format!("{kind:?}Handle::load({raw})"),
        (Kind::Logical, Direction::In, _) => format!("{raw} != 0"),
        (_, Direction::In, _) if counts => format!("{raw} as i64"),
        (_, Direction::In, _) => raw,
        _ if counts => format!("OutCount::new({raw}, {name}, {wide})?"),
        _ => format!("Out::new({raw}, {name})?"),
    }
}
