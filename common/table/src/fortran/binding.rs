//! How a procedure of the table looks from Fortran.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use wasmpi_target::Target;

use crate::{Direction, Kind, Parameter, Procedure, Shape};

/// The attribute calls of MPI-1, whose values are default INTEGERs.
const INTEGER_ATTRIBUTES: [&str; 3] = ["MPI_Keyval_create", "MPI_Attr_put", "MPI_Attr_get"];

/// The others of their time that `mpi_f08` lacks.
const DEPRECATED: [&str; 2] = ["MPI_Keyval_free", "MPI_Attr_delete"];

/// What a C parameter is in Fortran.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A number, a handle or a LOGICAL, or an array of them.
    Plain,
    /// Data of any type, or a sentinel such as `MPI_BOTTOM`.
    Choice,
    /// An integer that C holds as a pointer: an attribute or a callback's extra state.
    Word,
    /// An address that MPI hands out, into an integer, a Cray pointer or a `C_PTR`.
    Address,
    /// The buffer of a detach call. C gets its address back, and Fortran gets nothing.
    Detached,
    Status,
    /// An array that may be `MPI_UNWEIGHTED` or `MPI_WEIGHTS_EMPTY`.
    Weights,
    String,
    /// The length of an output string, which in C counts the final zero.
    StringLength,
    /// The commands or the arguments of a call that spawns.
    Strings,
    /// The ranges of a group, in `mpi_f08`.
    Triples,
    Callback,
    /// Fortran has no such argument.
    Absent,
}

/// How long an array is: what the function `wasmpi_length_RULE` makes of another argument.
pub struct Length {
    pub rule: &'static str,
    pub argument: &'static str,
}

pub struct Binding<'a> {
    pub procedure: &'a Procedure,
    pub parameters: Vec<(&'a Parameter, Role)>,
    /// It is that of `mpi_f08`, and not the one that `mpif.h` and `mpi` share.
    pub is_f08: bool,
}

fn role(procedure: &Procedure, parameter: &Parameter) -> Role {
    let starts_mpi =
        ["MPI_Init", "MPI_Init_thread", "MPI_Info_create_env"].contains(&&*procedure.name);
    match (parameter.kind, parameter.name) {
        (_, "argc" | "argv") if starts_mpi => Role::Absent,
        (Kind::Varargs, _) => Role::Absent,
        (Kind::Pointer, "attribute_val" | "extra_state") => Role::Word,
        (Kind::Pointer, "buffer_addr") => Role::Detached,
        (Kind::Pointer, "baseptr") => Role::Address,
        (Kind::Pointer | Kind::Buffer, _) => Role::Choice,
        (Kind::Status, _) => Role::Status,
        (Kind::String, _) => Role::String,
        (Kind::Raw(c_type), _) if c_type.contains("char") => Role::Strings,
        (Kind::Raw(_), _) => Role::Choice,
        (Kind::Function { .. }, _) => Role::Callback,
        (_, name) if name.ends_with("weights") && parameter.shape == Shape::Array => Role::Weights,
        (_, "buflen" | "pset_len") if parameter.direction == Direction::InOut => Role::StringLength,
        _ => Role::Plain,
    }
}

impl<'a> Binding<'a> {
    /// `None` if the standard gives the procedure no `mpif.h` binding.
    pub fn of(procedure: &'a Procedure) -> Option<Self> {
        let parameters = procedure.parameters.iter().map(|it| (it, role(procedure, it))).collect();
        (procedure.fortran && !procedure.large).then_some(Self {
            procedure,
            parameters,
            is_f08: false,
        })
    }

    /// The bindings of `mpi_f08`. It has the large-count forms, and nothing that MPI 2 deprecated.
    pub fn all_f08(procedures: &'a [Procedure]) -> Vec<Self> {
        let has_binding = |procedure: &&Procedure| {
            let plain = procedures.iter().find(|it| it.name == procedure.plain_name());
            plain.and_then(Self::of).is_some_and(|it| !it.has_narrow_addresses())
                && !DEPRECATED.contains(&&*procedure.name)
        };
        let role =
            |procedure, parameter: &Parameter| match (role(procedure, parameter), parameter.kind) {
                (Role::Choice, Kind::Raw(_)) => Role::Triples,
                (Role::Detached, _) => Role::Address,
                (role, _) => role,
            };
        let binding = |procedure: &'a Procedure| {
            let parameters =
                procedure.parameters.iter().map(|it| (it, role(procedure, it))).collect();
            Self { procedure, parameters, is_f08: true }
        };
        procedures.iter().filter(has_binding).map(binding).collect()
    }

    /// The name of the external procedure. The standard fixes those of `mpi_f08`, for profiling.
    pub fn specific_name(&self) -> String {
        let has_buffer = self.arguments().any(|it| it.1 == Role::Choice);
        let suffix = if !self.is_f08 {
            ""
        } else if has_buffer {
            "_f08ts"
        } else {
            "_f08"
        };
        format!("{}{suffix}", self.procedure.name)
    }

    /// The arguments, but for `ierror`.
    pub fn arguments(&self) -> impl Iterator<Item = (&'a Parameter, Role)> {
        self.parameters.iter().copied().filter(|&(_, role)| role != Role::Absent)
    }

    pub fn has_error_argument(&self) -> bool {
        self.procedure.returns.is_none() && self.procedure.name != "MPI_Pcontrol"
    }

    pub fn argument_names(&self) -> Vec<&'static str> {
        let names = self.arguments().map(|(parameter, _)| parameter.name);
        names.chain(self.has_error_argument().then_some("ierror")).collect()
    }

    /// The arguments whose lengths follow the last one.
    pub fn strings(&self) -> impl Iterator<Item = &'a Parameter> {
        self.arguments().filter(|it| matches!(it.1, Role::String | Role::Strings)).map(|it| it.0)
    }

    /// Whether this is a procedure of MPI-1 that has default INTEGERs where C has addresses.
    pub fn has_narrow_addresses(&self) -> bool {
        self.procedure.extension || INTEGER_ATTRIBUTES.contains(&&*self.procedure.name)
    }

    /// Whether it cannot go through C's procedure, because an attribute's value and a keyval's
    /// callbacks remember their language.
    pub fn has_own_entry(&self) -> bool {
        self.parameters.iter().any(|it| it.1 == Role::Word) && self.is_caching()
    }

    /// The entry point that it then has, with C's parameters.
    pub fn own_entry(&self) -> String {
        format!("wasmpi_fortran_{}", self.procedure.name["MPI_".len()..].to_lowercase())
    }

    pub fn is_caching(&self) -> bool {
        self.procedure.chapter.name == "caching"
    }

    /// The kind that the standard gives an argument, if it is an INTEGER or an array of them.
    pub fn integer_kind(&self, parameter: &Parameter, role: Role, target: Target) -> Option<u32> {
        match (role, parameter.kind) {
            (Role::Plain, Kind::Count | Kind::AintCount) if self.procedure.large => Some(8),
            (Role::Plain, Kind::Displacement) if self.procedure.large => {
                Some(target.pointer_bytes())
            }
            (Role::Word | Role::Address, _) | (Role::Plain, Kind::Aint | Kind::AintCount) => {
                Some(if self.has_narrow_addresses() { 4 } else { target.pointer_bytes() })
            }
            (Role::Plain, Kind::Offset | Kind::BigCount) => Some(8),
            (Role::Plain, Kind::Logical | Kind::Double) => None,
            (Role::Plain | Role::Weights | Role::StringLength, _) => Some(4),
            _ => None,
        }
    }

    /// Known for every array of handles or of addresses, and for those beside them.
    pub fn length(&self, array: &Parameter) -> Option<Length> {
        let name = self.procedure.name.to_lowercase();
        let among =
            |names: &[&'static str]| names.iter().copied().find(|it| self.has_parameter(it));
        let (rule, argument) = match array.name {
            _ if !name.contains("alltoall") && !array.name.starts_with("array_of_") => return None,
            "array_of_integers" => ("given", "max_integers"),
            "array_of_addresses" => ("given", "max_addresses"),
            "array_of_datatypes" => ("given", "max_datatypes"),
            _ if !name.contains("alltoall") => ("given", among(&["count", "incount", "ndims"])?),
            _ if !name.contains("neighbor") => ("peers", "comm"),
            sending if sending.starts_with('s') => ("destinations", "comm"),
            _ => ("sources", "comm"),
        };
        Some(Length { rule, argument })
    }

    pub fn has_parameter(&self, name: &str) -> bool {
        self.parameters.iter().any(|(parameter, _)| parameter.name == name)
    }
}
