//! Makes each call agree with its procedure, since WebAssembly checks that it does.
//!
//! Every argument is an address, but a CHARACTER argument adds its length after the last. So a
//! string that is passed as a buffer of any type gives the call one argument too many, which is
//! dropped. Other disagreements are faults of the program.

use std::collections::HashMap;

use crate::syntax::{Function, Role, leading_type, source_name};
use crate::{Libraries, MpiProcedure, Refusal};

/// What WebAssembly compares.
#[derive(PartialEq)]
struct Signature {
    result: String,
    /// All before the lengths.
    arguments: Vec<String>,
}

/// How many lengths follow the arguments.
fn count_lengths(function: &Function) -> usize {
    let lengths =
        function.arguments.iter().rev().take_while(|it| leading_type(it) == "i32").count();
    // Each length belongs to an address. With too few of those, these are VALUE arguments.
    let addresses = function.arguments.iter().filter(|it| leading_type(it) == "ptr").count();
    if lengths <= addresses { lengths } else { 0 }
}

fn signature(function: &Function) -> Signature {
    let own = &function.arguments[..function.arguments.len() - count_lengths(function)];
    let arguments = own.iter().map(|argument| leading_type(argument).into()).collect();
    Signature { result: function.result.into(), arguments }
}

fn mpi_procedure<'a>(symbol: &str, libraries: &'a Libraries) -> Option<&'a MpiProcedure> {
    let name = symbol.strip_suffix('_')?;
    libraries.mpi.get(name.strip_prefix('p').unwrap_or(name))
}

/// What is wrong with a call of MPI, if anything.
fn check_mpi_call(call: &Function, procedure: &MpiProcedure) -> Result<(), String> {
    let (name, lengths) = (source_name(call.name).to_uppercase(), count_lengths(call));
    let (wanted, given) = (procedure.arguments.len(), call.arguments.len() - lengths);
    if given != wanted {
        let list = procedure.arguments.join(", ");
        return Err(format!("{name} takes {wanted} arguments ({list}), but this call has {given}"));
    }
    if lengths < procedure.strings {
        return Err(format!("{name} takes a CHARACTER argument where this call has another type"));
    }
    Ok(())
}

/// A procedure as its definition has it, or else as its declaration and calls suggest.
struct Callee {
    signature: Signature,
    lengths: usize,
    is_defined: bool,
}

fn find_callees(lines: &[String], libraries: &Libraries) -> HashMap<String, Callee> {
    let mut functions: Vec<_> = lines.iter().filter_map(|line| Function::parse(line)).collect();
    // A procedure that is only passed as an argument is declared with none, so calls count first.
    functions.sort_by_key(|it| [Role::Definition, Role::Call].map(|role| it.role != role));
    let mut callees = HashMap::new();
    for function in functions {
        let (lengths, is_defined) = (count_lengths(&function), function.role == Role::Definition);
        let callee = (callees.entry(function.name.into())).or_insert_with(|| Callee {
            signature: signature(&function),
            lengths,
            is_defined,
        });
        if function.role == Role::Call && !callee.is_defined {
            let mpi = mpi_procedure(function.name, libraries);
            callee.lengths = mpi.map_or(callee.lengths.min(lengths), |procedure| procedure.strings);
        }
    }
    callees
}

/// The line as it must be, if it has to change.
fn conform(
    function: &Function,
    callee: &Callee,
    libraries: &Libraries,
) -> Result<Option<String>, String> {
    let mpi = mpi_procedure(function.name, libraries);
    let count = callee.signature.arguments.len() + callee.lengths;
    match function.role {
        Role::Definition => Ok(None),
        Role::Declaration => {
            // Reports name the line of a call, which is lost if like calls are merged.
            let attributes = if mpi.is_some() { " nomerge" } else { "" };
            if function.arguments.len() == count {
                return Ok(Some(function.rewritten(&function.arguments, attributes)));
            }
            let mut types: Vec<_> = callee.signature.arguments.iter().map(String::as_str).collect();
            types.resize(count, "i32");
            Ok(Some(function.rewritten(&types, attributes)))
        }
        Role::Call => {
            mpi.map_or(Ok(()), |procedure| check_mpi_call(function, procedure))?;
            if signature(function) != callee.signature || function.arguments.len() < count {
                let other = if callee.is_defined { "its definition" } else { "another call" };
                return Err(format!(
                    "this call of `{}` disagrees with {other} on the result or on the number or \
                     types of the arguments, which WebAssembly does not allow",
                    source_name(function.name)
                ));
            }
            Ok(Some(function.rewritten(&function.arguments[..count], "")))
        }
    }
}

pub fn reconcile(lines: &mut [String], libraries: &Libraries) -> Result<(), Refusal> {
    let callees = find_callees(lines, libraries);
    for index in 0..lines.len() {
        let Some(function) = Function::parse(&lines[index]) else { continue };
        match conform(&function, &callees[function.name], libraries) {
            Ok(Some(line)) => lines[index] = line,
            Ok(None) => {}
            Err(message) => return Err(Refusal::new(message, lines, &lines[index])),
        }
    }
    Ok(())
}
