//! The C functions that Fortran calls. Each converts its arguments and calls `PMPI_X`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::binding::{Binding, Length, Role};
use super::declarations::SIZED_TYPES;
use crate::{Direction, Handle, Kind, Parameter, Shape};

/// The helpers that the generated functions use, and the bindings that are written by hand.
const SUPPORT: &str = concat!(
    include_str!("../../../../guest/abi/src/fortran_names.c"),
    include_str!("../../../../guest/abi/src/fortran_integers.c"),
    include_str!("../../../../guest/abi/src/fortran_support.c"),
    include_str!("../../../../guest/abi/src/fortran_spawn.c")
);

/// The same for the attribute calls.
const ATTRIBUTE_SUPPORT: &str = concat!(
    include_str!("../../../../guest/abi/src/fortran_names.c"),
    include_str!("../../../../guest/abi/src/fortran_attributes.c")
);

/// The procedures whose callbacks Fortran calls differently. `fortran_support.c` has a function
/// `fortran_NAME` for each, with the parameters of C's.
const ADAPTED: [&str; 3] = ["MPI_Grequest_start", "MPI_Register_datarep", "MPI_Register_datarep_c"];

/// The strings in which leading blanks count.
const VERBATIM: [&str; 4] = ["comm_name", "type_name", "win_name", "string"];

/// What one parameter adds to its function.
#[derive(Default)]
struct Conversion {
    before: String,
    argument: String,
    /// For after a call that succeeded.
    after: String,
    /// For after any call.
    always: String,
    /// For when all handles have been stored.
    last: String,
}

fn passed(argument: String) -> Conversion {
    Conversion { argument, ..Conversion::default() }
}

fn output_index(name: &str, shape: Shape) -> Conversion {
    match shape {
        Shape::Array => Conversion {
            after: format!("count_from_one({name}, *(int *)outcount);"),
            ..passed(name.into())
        },
        // A call that returns a request's own error still says which request that was.
        Shape::Single => Conversion {
            before: format!("*(int *){name} = MPI_UNDEFINED;"),
            always: format!("count_from_one({name}, 1);"),
            ..passed(name.into())
        },
    }
}

fn output_string(binding: &Binding, name: &str) -> Conversion {
    let length = binding.arguments().find(|it| it.1 == Role::StringLength);
    let wanted = length.map_or(String::new(), |it| format!("if ({}_given > 0) ", it.0.name));
    let found = if binding.has_parameter("flag") { "if (*flag) " } else { "" };
    Conversion {
        before: format!("char {name}_c[LONGEST_STRING];"),
        argument: format!("{name}_c"),
        after: format!("{found}{wanted}to_fortran({name}, {name}_length, {name}_c);"),
        ..Conversion::default()
    }
}

/// Default INTEGERs where C has something as large as a pointer.
fn widened(binding: &Binding, parameter: &Parameter) -> Conversion {
    let name = parameter.name;
    let count = match parameter.shape {
        Shape::Single => "1".into(),
        Shape::Array => {
            let Length { rule, argument } = binding.length(parameter).expect("a known length");
            let unused = match name {
                "sendtypes" if binding.is_f08 => "choice(*(void **)sendbuf) == MPI_IN_PLACE ? 0 : ",
                "sendtypes" => "choice(sendbuf) == MPI_IN_PLACE ? 0 : ",
                "array_of_info" => "!IS_ROOT ? 0 : ",
                _ => "",
            };
            format!("{unused}wasmpi_length_{rule}({argument})")
        }
    };
    let direction = match parameter.direction {
        Direction::In => "INPUT",
        Direction::Out => "OUTPUT",
        Direction::InOut => "BOTH",
    };
    Conversion {
        before: format!("void *{name}_c = widen({name}, {count}, {direction});"),
        argument: format!("{name}_c"),
        always: "narrow();".into(),
        ..Conversion::default()
    }
}

fn handle(binding: &Binding, parameter: &Parameter) -> Conversion {
    let (name, c_type) = (parameter.name, parameter.kind.c_type(false));
    let value = format!("HANDLE({c_type}, {name})");
    if !parameter.is_address() {
        return passed(value);
    }
    // An error handler is told how to call its function.
    let is_new_handler = parameter.kind == Kind::Handle(Handle::Errhandler)
        && binding.arguments().any(|it| it.1 == Role::Callback);
    let after = is_new_handler.then(|| format!("wasmpi_errhandler_use_fortran({name}_c);"));
    Conversion {
        before: format!("{c_type} {name}_c = {value};"),
        argument: format!("&{name}_c"),
        after: after.unwrap_or_default(),
        always: format!("*(int *){name} = (uintptr_t){name}_c;"),
        ..Conversion::default()
    }
}

/// An attribute's value or a keyval's extra state, which C holds as a pointer.
fn word(binding: &Binding, parameter: &Parameter) -> Conversion {
    let name = parameter.name;
    let integer = if binding.has_narrow_addresses() { "int" } else { "MPI_Aint" };
    if parameter.direction == Direction::In {
        return passed(format!("(void *)(MPI_Aint)*({integer} *){name}"));
    }
    Conversion {
        before: format!("MPI_Aint {name}_c;"),
        argument: format!("&{name}_c"),
        after: format!("if (*flag) *({integer} *){name} = {name}_c;"),
        ..Conversion::default()
    }
}

/// A buffer of `mpi_f08`. guest/abi/src/fortran_sections.rs gives one with gaps a copy.
fn section(binding: &Binding, parameter: &Parameter) -> Conversion {
    let (name, procedure) = (parameter.name, &binding.procedure.name);
    if name == "location" {
        return passed(format!("choice(*(void **){name})"));
    }
    let is_kept =
        name == "base" || procedure.contains("_attach") || binding.has_parameter("partitions");
    let usage = if is_kept { 2 } else { u32::from(parameter.direction != Direction::In) };
    let handle = |name: &str| match binding.has_parameter(name) {
        true => format!("*ierror == MPI_SUCCESS ? *(int *){name} : 0"),
        false => "0".into(),
    };
    Conversion {
        before: format!(
            "void *{name}_s, *{name}_c = wasmpi_begin_section({name}, {usage}, &{name}_s);"
        ),
        argument: format!("choice({name}_c)"),
        last: format!("wasmpi_end_section({name}_s, {}, {});", handle("request"), handle("win")),
        ..Conversion::default()
    }
}

/// Only the root of a call that spawns has these strings.
fn strings(name: &str) -> Conversion {
    let count = if name == "argv" { "1" } else { "*(int *)count" };
    let function = if name == "array_of_commands" { "to_c_commands" } else { "to_c_arguments" };
    let first = if name == "argv" {
        format!("{name}_c ? *(void **){name}_c : NULL")
    } else {
        format!("{name}_c")
    };
    Conversion {
        before: format!(
            "void *{name}_c = IS_ROOT ? {function}({name}, {name}_length, {count}) : NULL;"
        ),
        argument: first,
        always: format!("free({name}_c);"),
        ..Conversion::default()
    }
}

fn convert(binding: &Binding, parameter: &Parameter, role: Role) -> Conversion {
    let name = parameter.name;
    match role {
        Role::Absent if parameter.kind == Kind::Varargs => Conversion::default(),
        Role::Absent => passed("0".into()),
        Role::Word if binding.is_caching() => word(binding, parameter),
        Role::Callback if binding.is_caching() => passed(format!("attribute_callback({name})")),
        Role::Choice if binding.is_f08 => section(binding, parameter),
        Role::Strings => strings(name),
        Role::Plain if name == "array_of_errcodes" => passed(format!("errcodes_of({name})")),
        Role::Choice => passed(format!("choice({name})")),
        Role::Status => passed(format!("status_of({name})")),
        Role::Weights => passed(format!("weights_of({name})")),
        Role::Detached => passed("&(void *){0}".into()),
        Role::String if parameter.direction != Direction::In => output_string(binding, name),
        Role::String => Conversion {
            before: format!("char {name}_c[{name}_length + 1];"),
            argument: format!(
                "to_c({name}_c, {name}, {name}_length, {})",
                VERBATIM.contains(&name)
            ),
            ..Conversion::default()
        },
        Role::StringLength => Conversion {
            before: format!(
                "int {name}_given = *(int *){name}, {name}_c = with_zero({name}_given);"
            ),
            argument: format!("&{name}_c"),
            after: format!(
                "{}*(int *){name} = {name}_c - 1;",
                if binding.has_parameter("flag") { "if (*flag) " } else { "" }
            ),
            ..Conversion::default()
        },
        Role::Plain if parameter.kind == Kind::Index && parameter.direction != Direction::In => {
            output_index(name, parameter.shape)
        }
        Role::Plain if matches!(parameter.kind, Kind::Handle(_)) => match parameter.shape {
            Shape::Single => handle(binding, parameter),
            Shape::Array => widened(binding, parameter),
        },
        Role::Plain if parameter.kind == Kind::Aint && binding.has_narrow_addresses() => {
            match parameter.is_address() {
                true => widened(binding, parameter),
                false => passed(format!("*(int *){name}")),
            }
        }
        Role::Plain if !parameter.is_address() => {
            passed(format!("*({} *){name}", parameter.kind.c_type(binding.procedure.large)))
        }
        _ => passed(name.into()),
    }
}

fn wrapper(binding: &Binding) -> String {
    let name = &binding.procedure.name;
    let typed = |name: &&str| {
        format!("{} *{name}", if ["flag", "ierror"].contains(name) { "int" } else { "void" })
    };
    let lengths = binding.strings().map(|string| format!("size_t {}_length", string.name));
    let parameters: Vec<_> = binding.argument_names().iter().map(typed).chain(lengths).collect();
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };

    let conversions: Vec<_> =
        binding.parameters.iter().map(|&(it, role)| convert(binding, it, role)).collect();
    let join = |part: fn(&Conversion) -> &str, separator| {
        conversions.iter().map(part).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(separator)
    };
    let prefix = if ADAPTED.contains(&name.as_str()) { "fortran_" } else { "P" };
    let (declaration, callee) = match binding.has_own_entry() {
        true => (format!("__typeof__(P{name}) {};\n", binding.own_entry()), binding.own_entry()),
        false => (String::new(), format!("{prefix}{name}")),
    };
    let call = format!("{callee}({});", join(|it| &it.argument, ", "));
    let (before, after) = (join(|it| &it.before, " "), join(|it| &it.after, " "));
    let call = call + &join(|it| &it.always, " ") + &join(|it| &it.last, " ");
    let optional =
        if binding.is_f08 { "int unwanted; if (!ierror) ierror = &unwanted; " } else { "" };
    let before = format!("{optional}{before}");
    let (result, body) = match binding.procedure.returns {
        Some(kind) => (kind.c_type(false), format!("return {call}")),
        None if !binding.has_error_argument() => ("void".into(), call),
        None if after.is_empty() => ("void".into(), format!("{before} *ierror = {call}")),
        None => (
            "void".into(),
            format!("{before} *ierror = {call} if (has_results(*ierror)) {{ {after} }}"),
        ),
    };
    let (upper, lower) = (name.to_uppercase(), binding.specific_name().to_lowercase());
    let export = if binding.is_f08 {
        format!("EXPORT_F08({lower})")
    } else {
        format!("EXPORT({upper}, {lower})")
    };
    format!(
        "{declaration}static {result} bind_{lower}({parameters}) {{ {} }}\n{export}\n",
        body.trim()
    )
}

fn after_support(support: &str, generated: impl Iterator<Item = String>) -> String {
    generated.fold(format!("{support}\n// Generated from common/table.\n"), |all, it| all + &it)
}

/// The C source of the bindings of the attribute calls, which are in `libmpi.a`.
pub fn attributes<'a>(bindings: impl Iterator<Item = &'a Binding<'a>>) -> String {
    after_support(ATTRIBUTE_SUPPORT, bindings.filter(|it| it.is_caching()).map(wrapper))
}

/// The C source of all other bindings.
pub fn source<'a>(bindings: impl Iterator<Item = &'a Binding<'a>>) -> String {
    let generated = bindings.filter(|it| !it.is_caching()).map(wrapper);
    let sizes = SIZED_TYPES.map(|(name, kind, size)| format!("SIZEOF({name}{kind}, {size})\n"));
    let comparisons =
        Handle::ALL.map(|handle| format!("COMPARE({})\n", format!("{handle:?}").to_lowercase()));
    after_support(SUPPORT, generated.chain(sizes).chain(comparisons))
}
