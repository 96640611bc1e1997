//! The `mpi_f08` module.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use wasmpi_target::Target;

use super::binding::{Binding, Role};
use super::declarations::{SIZED_TYPES, constant, size_interface, type_of};
use crate::constants::{self, Constant};
use crate::{Direction, Handle, Kind, Parameter, Shape};

/// Its large-count form has a name of its own, since no argument's kind tells the two apart.
const NOT_GENERIC: [&str; 2] = ["MPI_Op_create_c", "MPI_Register_datarep_c"];

fn handle_type(handle: Handle) -> String {
    format!("TYPE, BIND(C) :: MPI_{handle:?}\nINTEGER :: MPI_VAL\nEND TYPE\n")
}

/// `verb` names the functions, which guest/abi/src/fortran_support.c has.
fn operator(sign: &str, verb: &str) -> String {
    let function = |handle| {
        format!(
            "ELEMENTAL LOGICAL FUNCTION wasmpi_{verb}_{handle:?}(a, b)\nIMPORT\n\
             TYPE(MPI_{handle:?}), INTENT(IN) :: a, b\nEND\n"
        )
    };
    format!("INTERFACE OPERATOR({sign})\n{}END INTERFACE\n", Handle::ALL.map(function).concat())
}

fn typed_constant(it: &Constant) -> String {
    let Constant { name, c_type, value } = it;
    match c_type.strip_suffix('*') {
        _ if Handle::ALL.iter().any(|handle| format!("MPI_{handle:?}") == *c_type) => {
            format!("TYPE({c_type}), PARAMETER :: {name} = {c_type}({value})\n")
        }
        Some("MPI_Copy_function" | "MPI_Delete_function") => String::new(),
        Some(interface) if interface.contains("_function") => {
            format!("PROCEDURE({interface}) :: {name}\n")
        }
        _ => constant(it),
    }
}

fn declaration(binding: &Binding, parameter: &Parameter, role: Role, target: Target) -> String {
    let (name, is_array) = (parameter.name, parameter.shape == Shape::Array);
    let is_input = parameter.direction == Direction::In;
    let (ty, shape) = match (role, parameter.kind) {
        (Role::Choice, _) => {
            let is_read = is_input && parameter.kind == Kind::Buffer && name != "location";
            let intent = if is_read { ", INTENT(IN)" } else { "" };
            return format!("TYPE(*){intent}, ASYNCHRONOUS :: {name}(..)\n");
        }
        (Role::Callback, kind) => {
            return format!("PROCEDURE({}) :: {name}\n", kind.c_type(binding.procedure.large));
        }
        (Role::Address, _) => ("TYPE(C_PTR)".into(), ""),
        (Role::Status, _) => ("TYPE(MPI_Status)".into(), ""),
        (Role::Triples, _) => ("INTEGER".into(), "(3, *)"),
        (Role::Strings, _) if name == "array_of_argv" => ("CHARACTER(*)".into(), "(count, *)"),
        (Role::Strings, _) => ("CHARACTER(*)".into(), "(*)"),
        (Role::String, _) => ("CHARACTER(*)".into(), ""),
        (_, Kind::Handle(handle)) => (format!("TYPE(MPI_{handle:?})"), ""),
        (_, kind) => {
            let integer = binding.integer_kind(parameter, role, target);
            (integer.map_or(type_of(kind).into(), |kind| format!("INTEGER({kind})")), "")
        }
    };
    let (intent, shape) =
        (if is_input { "IN" } else { "INOUT" }, if is_array { "(*)" } else { shape });
    format!("{ty}, INTENT({intent}) :: {name}{shape}\n")
}

fn declarations(binding: &Binding, target: Target) -> String {
    binding.arguments().map(|(it, role)| declaration(binding, it, role, target)).collect()
}

/// The interface of one specific procedure, and of its twin for profiling.
fn interface(binding: &Binding, target: Target) -> String {
    let name = binding.specific_name();
    let (class, result) = match binding.procedure.returns {
        Some(kind) => ("FUNCTION", format!("{} {name}\n", type_of(kind))),
        None if binding.has_error_argument() => {
            ("SUBROUTINE", "INTEGER, OPTIONAL, INTENT(OUT) :: ierror\n".into())
        }
        None => ("SUBROUTINE", String::new()),
    };
    let (arguments, declarations) =
        (binding.argument_names().join(", &\n"), declarations(binding, target));
    format!(
        "INTERFACE\n{class} {name}({arguments})\nIMPORT\n{declarations}{result}END\nEND INTERFACE\n\
         PROCEDURE({name}) P{name}\n"
    )
}

/// Adds a binding to its generic name, unless that has one already which takes the same kinds.
fn generic(binding: &Binding, all: &[Binding], target: Target) -> String {
    let (name, specific) = (&*binding.procedure.name, binding.specific_name());
    let name = if NOT_GENERIC.contains(&name) { name } else { binding.procedure.plain_name() };
    let plain = all.iter().find(|it| it.procedure.name == name && it.specific_name() != specific);
    if plain.is_some_and(|plain| declarations(plain, target) == declarations(binding, target)) {
        return String::new();
    }
    ["", "P"]
        .map(|p| format!("INTERFACE {p}{name}\nPROCEDURE {p}{specific}\nEND INTERFACE\n"))
        .concat()
}

/// The module's source.
pub fn module(bindings: &[Binding], target: Target) -> String {
    let procedures =
        bindings.iter().map(|it| interface(it, target) + &generic(it, bindings, target));
    let sizes = SIZED_TYPES.map(|ty| {
        size_interface(ty).replace("size, ierror\n", "size\nINTEGER, OPTIONAL :: ierror\n")
    });
    include_str!("mpi_f08.f90.in")
        .replace("@ADDRESS_KIND@", &format!("{}", target.pointer_bytes()))
        .replace("@HANDLES@", &Handle::ALL.map(handle_type).concat())
        .replace("@OPERATORS@", &(operator("==", "same") + &operator("/=", "other")))
        .replace("@ATTRIBUTE_CALLBACKS@", &ATTRIBUTE_HOLDERS.map(attribute_callbacks).concat())
        .replace(
            "@ERROR_CALLBACKS@",
            &["Comm", "Win", "File", "Session"].map(error_callback).concat(),
        )
        .replace("@CONSTANTS@", &constants::ALL.iter().map(typed_constant).collect::<String>())
        .replace("@SIZES@", &sizes.concat())
        .replace("@PROCEDURES@", &Vec::from_iter(procedures).concat())
}

/// As the names of callbacks and of types spell them.
const ATTRIBUTE_HOLDERS: [(&str, &str); 3] =
    [("Comm", "Comm"), ("Win", "Win"), ("Type", "Datatype")];

fn attribute_callbacks((name, ty): (&str, &str)) -> String {
    let common = format!(
        "IMPORT\nTYPE(MPI_{ty}) :: object\nINTEGER :: keyval, ierror\nINTEGER(MPI_ADDRESS_KIND) ::"
    );
    format!(
        "SUBROUTINE MPI_{name}_copy_attr_function(object, keyval, extra_state, value_in, value_out, flag, ierror)\n\
         {common} extra_state, value_in, value_out\nLOGICAL :: flag\nEND\n\
         SUBROUTINE MPI_{name}_delete_attr_function(object, keyval, value, extra_state, ierror)\n\
         {common} value, extra_state\nEND\n"
    )
}

fn error_callback(ty: &str) -> String {
    format!(
        "SUBROUTINE MPI_{ty}_errhandler_function(object, error_code)\nIMPORT\n\
         TYPE(MPI_{ty}) :: object\nINTEGER :: error_code\nEND\n"
    )
}
