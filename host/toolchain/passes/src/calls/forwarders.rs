//! Leads a call of `MPI_X` straight to `PMPI_X`, unless the program has an `MPI_X` of its own.
//!
//! Native code passes a procedure's later arguments on the stack, and to copy them once more costs a
//! tenth of a short message.

use std::collections::HashMap;

use wasmparser::Operator;

use crate::Module;

/// Each function that only calls its `PMPI_` namesake, with that one.
pub fn find(module: &Module) -> HashMap<u32, u32> {
    let named = module.names.iter().filter(|(_, name)| name.starts_with("MPI_"));
    let forwarder = |(&function, name): (&u32, &&str)| {
        let entry = sole_callee(module, function)?;
        (module.names.get(&entry)?.strip_prefix('P') == Some(name)).then_some((function, entry))
    };
    named.filter_map(forwarder).collect()
}

/// The function to which one passes its parameters, if it does nothing else.
fn sole_callee(module: &Module, function: u32) -> Option<u32> {
    let body = module.bodies.get((function as usize).checked_sub(module.imported_functions())?)?;
    let type_of = |function: u32| module.functions.get(function as usize).copied();
    let parameters = module.types.get(type_of(function)? as usize)?.params().len() as u32;
    let mut operators = body.get_operators_reader().ok()?.into_iter().map_while(Result::ok);
    let passes_all = (0..parameters)
        .all(|local_index| operators.next() == Some(Operator::LocalGet { local_index }));
    let (Operator::Call { function_index }, Operator::End) = (operators.next()?, operators.next()?)
    else {
        return None;
    };
    (passes_all && type_of(function_index) == type_of(function)).then_some(function_index)
}
