//! `mpif.h` and the `mpi` module. `mpif.h` is valid in both fixed and free form.

use alloc::format;
use alloc::string::String;

use wasmpi_target::Target;

use super::binding::{Binding, Role};
use crate::constants::{self, Constant};
use crate::{Kind, Parameter, Shape};

/// The types for which the module has `MPI_SIZEOF`, each with its size.
pub const SIZED_TYPES: [(&str, u32, u32); 13] = [
    ("integer", 1, 1),
    ("integer", 2, 2),
    ("integer", 4, 4),
    ("integer", 8, 8),
    ("logical", 1, 1),
    ("logical", 2, 2),
    ("logical", 4, 4),
    ("logical", 8, 8),
    ("real", 4, 4),
    ("real", 8, 8),
    ("complex", 4, 8),
    ("complex", 8, 16),
    ("character", 1, 1),
];

/// The type of a constant, of a function's result, or of an argument that is no INTEGER.
pub fn type_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Logical => "LOGICAL",
        Kind::Aint => "INTEGER(KIND=MPI_ADDRESS_KIND)",
        Kind::Offset => "INTEGER(KIND=MPI_OFFSET_KIND)",
        Kind::Double => "DOUBLE PRECISION",
        _ => "INTEGER",
    }
}

pub fn constant(&Constant { name, c_type, value }: &Constant) -> String {
    let parameter = |kind, name: &str, value| {
        format!("      {} {name}\n      PARAMETER ({name}={value})\n", type_of(kind))
    };
    match (c_type, name) {
        _ if name.starts_with("MPI_T_") || name.ends_with("_C") && c_type.ends_with('*') => {
            String::new()
        }
        _ if c_type.ends_with("_function*") => format!("      EXTERNAL {name}\n"),
        // The other pointers are sentinels, which are variables.
        _ if c_type.ends_with('*') => String::new(),
        (_, "MPI_F_STATUS_SIZE") => parameter(Kind::Int, "MPI_STATUS_SIZE", value),
        _ if name.starts_with("MPI_F_") => {
            parameter(Kind::Int, &name.replace("_F_", "_"), value + 1)
        }
        // Fortran strings have no final zero.
        _ if name.starts_with("MPI_MAX_") => parameter(Kind::Int, name, value - 1),
        ("MPI_Offset", _) => parameter(Kind::Offset, name, value),
        _ => parameter(Kind::Int, name, value),
    }
}

fn constants(target: Target) -> String {
    include_str!("mpif.h.in")
        .replace("@ADDRESS_KIND@", &format!("{}", target.pointer_bytes()))
        .replace("@CONSTANTS@", &constants::ALL.iter().map(constant).collect::<String>())
}

/// The text of `mpif.h`, whose procedures have implicit interfaces.
pub fn header(bindings: &[Binding], target: Target) -> String {
    let functions =
        bindings.iter().filter_map(|it| Some((&it.procedure.name, it.procedure.returns?)));
    functions.fold(constants(target), |text, (name, kind)| {
        let names = format!("{name}, P{name}").to_uppercase();
        text + &format!("      {} {names}\n      EXTERNAL {names}\n", type_of(kind))
    })
}

/// Whether an argument may have another kind, which the toolchain then converts. Programs for
/// wasm32 may mix addresses and default INTEGERs, and must still compile for wasm64.
fn takes_any_kind(parameter: &Parameter, target: Target) -> bool {
    use Kind::{Aint, AintCount, Count, Displacement, Int, Pointer};
    target == Target::Wasm64
        && matches!(parameter.kind, Aint | AintCount | Pointer | Int | Count | Displacement)
}

fn declaration(binding: &Binding, parameter: &Parameter, role: Role, target: Target) -> String {
    let (name, is_array) = (parameter.name, parameter.shape == Shape::Array);
    match role {
        Role::Choice | Role::Detached => format!("!DIR$ IGNORE_TKR {name}\nINTEGER {name}(*)\n"),
        // For an INTEGER scalar, flang would pass a `C_PTR` by value.
        Role::Address => format!("!DIR$ IGNORE_TKR (TK) {name}\nREAL {name}\n"),
        Role::Status if is_array => format!("INTEGER {name}(MPI_STATUS_SIZE, *)\n"),
        Role::Status => format!("INTEGER {name}(MPI_STATUS_SIZE)\n"),
        Role::String => format!("CHARACTER(*) {name}\n"),
        Role::Strings => format!("CHARACTER(*) {name}(*)\n"),
        Role::Callback => format!("EXTERNAL {name}\n"),
        _ => {
            let shape = if is_array { "(*)" } else { "" };
            let text = match binding.integer_kind(parameter, role, target) {
                Some(kind) => format!("INTEGER(KIND={kind}) {name}{shape}\n"),
                None => format!("{} {name}{shape}\n", type_of(parameter.kind)),
            };
            if takes_any_kind(parameter, target) {
                return format!("!DIR$ IGNORE_TKR (K) {name}\n{text}");
            }
            text
        }
    }
}

fn interface(binding: &Binding, target: Target) -> String {
    let name = &binding.procedure.name;
    let (class, result) = match binding.procedure.returns {
        Some(kind) => ("FUNCTION", format!("{} {name}\n", type_of(kind))),
        None if binding.has_error_argument() => ("SUBROUTINE", "INTEGER ierror\n".into()),
        None => ("SUBROUTINE", String::new()),
    };
    let arguments = binding.argument_names().join(", &\n");
    let declarations: String =
        binding.arguments().map(|(it, role)| declaration(binding, it, role, target)).collect();
    format!(
        "INTERFACE\n{class} {name}({arguments})\nIMPORT\n{declarations}{result}END\nEND INTERFACE\n\
         PROCEDURE({name}) P{name}\n\n"
    )
}

pub fn size_interface((name, kind, _): (&str, u32, u32)) -> String {
    format!(
        "SUBROUTINE MPI_Sizeof_{name}{kind}(x, size, ierror)\n{name}(KIND={kind}) x(..)\n\
         INTEGER size, ierror\nEND\n"
    )
}

/// The source of the `mpi` module, whose procedures have explicit interfaces.
pub fn module(bindings: &[Binding], target: Target) -> String {
    format!(
        "MODULE mpi\nIMPLICIT NONE\n{}\n{}INTERFACE MPI_Sizeof\n{}END INTERFACE\n\n\
         INTERFACE\nSUBROUTINE MPI_F_sync_reg(buf)\n!DIR$ IGNORE_TKR buf\nINTEGER buf(*)\nEND\n\
         END INTERFACE\nEND MODULE\n",
        constants(target),
        bindings.iter().map(|it| interface(it, target)).collect::<String>(),
        SIZED_TYPES.map(size_interface).concat(),
    )
}
