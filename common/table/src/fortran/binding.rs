//! How a procedure of the table looks from Fortran.

use alloc::vec::Vec;

use crate::{Direction, Kind, Parameter, Procedure, Shape};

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
    /// Strings that only an unsupported procedure takes.
    Strings,
    Callback,
    /// Fortran has no such argument.
    Absent,
}

pub struct Binding<'a> {
    pub procedure: &'a Procedure,
    pub parameters: Vec<(&'a Parameter, Role)>,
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
        (procedure.fortran && !procedure.large).then_some(Self { procedure, parameters })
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

    pub fn has_parameter(&self, name: &str) -> bool {
        self.parameters.iter().any(|(parameter, _)| parameter.name == name)
    }
}
