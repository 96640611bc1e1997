//! What the table says about one procedure.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::Chapter;

/// One C function.
#[derive(Clone, Debug)]
pub struct Procedure {
    /// For example `MPI_Ibcast_c`.
    pub name: String,
    pub chapter: &'static Chapter,
    /// One sentence.
    pub summary: &'static str,
    pub parameters: Vec<Parameter>,
    /// What it returns, if not an error code.
    pub returns: Option<Kind>,
    /// The path of its function in `guest/mpi`, or `None` if it is unsupported.
    pub implementation: Option<String>,
    /// This is the `_c` form that a row with count parameters also gives.
    pub large: bool,
    /// Which form of a `three-forms` row this is. The parameters that the form adds come last.
    pub form: Option<Form>,
    /// It may be called while MPI is not initialized.
    pub anytime: bool,
    /// Its chapter can often answer it without a frame.
    pub shortcut: bool,
    /// The standard gives it an `mpif.h` binding.
    pub fortran: bool,
    /// `mpi.h` has it although the standard ABI does not.
    pub extension: bool,
    /// It belongs to the tool information interface.
    pub tool: bool,
}

/// How a collective operation is started and completed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Blocking,
    /// Adds `request`.
    Nonblocking,
    /// Adds `info` and `request`.
    Persistent,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub direction: Direction,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Single,
    Array,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int,
    /// An `int` that may be `MPI_ANY_SOURCE`, `MPI_PROC_NULL` or `MPI_ROOT`.
    Rank,
    /// An `int` that may be `MPI_ANY_TAG`.
    Tag,
    /// An `int` that counts from 1 in Fortran.
    Index,
    /// An `int` that is a `LOGICAL` in Fortran.
    Logical,
    /// `MPI_Fint`.
    Fint,
    /// `int`, or `MPI_Count` in the large form.
    Count,
    /// `int`, or `MPI_Aint` in the large form.
    Displacement,
    /// `MPI_Aint`, or `MPI_Count` in the large form.
    AintCount,
    Aint,
    Offset,
    /// `MPI_Count` in every form.
    BigCount,
    Double,
    Handle(Handle),
    Status,
    /// The address of the program's data.
    Buffer,
    /// An address that MPI only stores or hands out. As an output it is `void *` in C, too.
    Pointer,
    String,
    /// A callback, by its C type. With `has_large`, the large form's type ends in `_c`.
    Function {
        c_type: &'static str,
        has_large: bool,
    },
    /// A word that only C spells out, by its C type. Brackets in the type follow the name.
    Raw(&'static str),
    /// C's `...`.
    Varargs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handle {
    Comm,
    Datatype,
    Errhandler,
    File,
    Group,
    Info,
    Message,
    Op,
    Request,
    Session,
    Win,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Int,
    /// Also that of `MPI_Aint` and of handles.
    Pointer,
    Int64,
}

impl Handle {
    pub const ALL: [Handle; 11] = {
        use Handle::*;
        [Comm, Datatype, Errhandler, File, Group, Info, Message, Op, Request, Session, Win]
    };
}

impl Kind {
    /// Whether a row with such a parameter also gives a `_c` form.
    pub fn has_large(self) -> bool {
        matches!(
            self,
            Kind::Count
                | Kind::Displacement
                | Kind::AintCount
                | Kind::Function { has_large: true, .. }
        )
    }

    /// The C type of one value.
    pub fn c_type(self, large: bool) -> String {
        match self {
            Kind::Count | Kind::AintCount if large => "MPI_Count",
            Kind::Displacement if large => "MPI_Aint",
            Kind::Int | Kind::Rank | Kind::Tag | Kind::Index | Kind::Logical => "int",
            Kind::Count | Kind::Displacement => "int",
            Kind::Fint => "MPI_Fint",
            Kind::Aint | Kind::AintCount => "MPI_Aint",
            Kind::Offset => "MPI_Offset",
            Kind::BigCount => "MPI_Count",
            Kind::Double => "double",
            Kind::Handle(handle) => return format!("MPI_{handle:?}"),
            Kind::Status => "MPI_Status",
            Kind::Buffer | Kind::Pointer => "void",
            Kind::String => "char",
            Kind::Function { c_type, has_large: true } if large => return format!("{c_type}_c"),
            Kind::Function { c_type, .. } | Kind::Raw(c_type) => c_type,
            Kind::Varargs => "...",
        }
        .into()
    }

    /// The size of one value, for a kind that C passes as an integer, an enumeration or a pointer.
    pub fn width(self, large: bool) -> Width {
        match self.c_type(large).as_str() {
            "int" | "MPI_Fint" | "MPI_T_cb_safety" => Width::Int,
            "MPI_Count" | "MPI_Offset" => Width::Int64,
            _ => Width::Pointer,
        }
    }
}

impl Parameter {
    /// Whether C passes an address rather than the value.
    pub fn is_address(&self) -> bool {
        self.shape == Shape::Array
            || self.direction != Direction::In
            || matches!(
                self.kind,
                Kind::Status | Kind::Buffer | Kind::Pointer | Kind::String | Kind::Function { .. }
            )
    }

    /// For example `const int counts[]`.
    pub fn c_declaration(&self, large: bool) -> String {
        let (name, c_type) = (self.name, self.kind.c_type(large));
        let constant = match (self.kind, self.direction) {
            (Kind::Pointer | Kind::Function { .. }, _) => "",
            (_, Direction::In) => "const ",
            _ => "",
        };
        match self.kind {
            Kind::Varargs => c_type,
            Kind::Raw(raw) => {
                let (base, brackets) = raw.split_at(raw.find('[').unwrap_or(raw.len()));
                let gap = if base.ends_with('*') { "" } else { " " };
                format!("{base}{gap}{name}{brackets}")
            }
            // A null `MPI_STATUSES_IGNORE` or `MPI_UNWEIGHTED` is passed for some arrays, which
            // compilers accept silently only of a pointer.
            Kind::Status => format!("{constant}{c_type} *{name}"),
            _ if self.shape == Shape::Array => format!("{constant}{c_type} {name}[]"),
            _ if self.is_address() => format!("{constant}{c_type} *{name}"),
            _ => format!("{c_type} {name}"),
        }
    }
}

impl Procedure {
    /// The C declaration without its semicolon, with `prefix` before the name.
    pub fn c_prototype(&self, prefix: &str) -> String {
        let returns = self.returns.unwrap_or(Kind::Int).c_type(self.large);
        let declarations: Vec<_> =
            self.parameters.iter().map(|parameter| parameter.c_declaration(self.large)).collect();
        let list = if declarations.is_empty() { "void".into() } else { declarations.join(", ") };
        format!("{returns} {prefix}{}({list})", self.name)
    }

    /// The symbol of its entry point. Only C can define a variadic function, so there `PMPI_X` is a
    /// forwarder too.
    pub(crate) fn entry_point(&self) -> String {
        let prefix = if self.is_variadic() { "wasmpi_" } else { "P" };
        format!("{prefix}{}", self.name)
    }

    pub(crate) fn is_variadic(&self) -> bool {
        self.parameters.iter().any(|parameter| parameter.kind == Kind::Varargs)
    }

    /// The parameters before any `...`.
    pub(crate) fn fixed_parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| parameter.kind != Kind::Varargs)
    }

    /// The name without the `_c` of a large-count form, which matches the plain form in
    /// collective calls.
    pub fn plain_name(&self) -> &str {
        self.name.strip_suffix("_c").unwrap_or(&self.name)
    }
}
