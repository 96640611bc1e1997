//! Finds the functions that may be on the stack when it unwinds.

use std::collections::HashMap;

use anyhow::Result;
use wasmparser::Operator;

use crate::Module;

/// After the functions, each distinct type has a node for the indirect calls of that type.
pub struct Unwinders {
    unwinds: Vec<bool>,
    node_of_type: Vec<usize>,
}

impl Unwinders {
    /// Unwinding begins in `first`, and ends in `last`.
    pub fn find(module: &Module, first: u32, last: u32) -> Result<Self> {
        let count = module.functions.len();
        let nodes: HashMap<_, _> = module.types.iter().zip(count..).collect();
        let node_of_type = Vec::from_iter(module.types.iter().map(|ty| nodes[ty]));
        let mut graph = Self { unwinds: vec![false; count + module.types.len()], node_of_type };
        let mut callers = vec![Vec::new(); graph.unwinds.len()];
        for (body, function) in module.bodies.iter().zip(module.imported_functions()..) {
            for operator in body.get_operators_reader()? {
                if let Some(callee) = graph.callee(&operator?) {
                    callers[callee].push(function);
                }
            }
        }
        for function in module.table.values().map(|&function| function as usize) {
            callers[function].push(graph.node_of_type[module.functions[function] as usize]);
        }
        let mut next = vec![first as usize];
        while let Some(node) = next.pop() {
            if node != last as usize && !std::mem::replace(&mut graph.unwinds[node], true) {
                next.append(&mut callers[node]);
            }
        }
        Ok(graph)
    }

    fn callee(&self, operator: &Operator) -> Option<usize> {
        use Operator::*;
        match *operator {
            Call { function_index } | ReturnCall { function_index } => {
                Some(function_index as usize)
            }
            CallIndirect { type_index, .. } | ReturnCallIndirect { type_index, .. } => {
                Some(self.node_of_type[type_index as usize])
            }
            _ => None,
        }
    }

    pub fn has(&self, function: u32) -> bool {
        self.unwinds[function as usize]
    }

    /// Whether an instruction is a call that may unwind.
    pub fn may_unwind(&self, operator: &Operator) -> bool {
        self.callee(operator).is_some_and(|node| self.unwinds[node])
    }
}
