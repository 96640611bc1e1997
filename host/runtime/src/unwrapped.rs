//! Runs a component's one module without the component around it.
//!
//! A 64-bit program is a core module that names each import by its interface, and all of those pass
//! only numbers. The component adds nothing that this host needs, while wasmtime takes several times
//! as long over a component's call as over a module's.

use std::ops::Range;

use wasmparser::{CanonicalFunction, CanonicalOption, Parser, Payload};
use wasmtime::{ImportType, Instance, InstancePre, Linker, Module, Store, TypedFunc};

use crate::imports::Server;
use crate::rank::RankState;
use crate::{imports, linux};

const RUN: &str = "wasi:cli/run@0.2.0#run";
const REALLOC: &str = "cabi_realloc";

/// The table through which wit-component's two small modules lead a program to its imports.
const SHIM_TABLE: &str = "$imports";

/// Where a component's module lies, if the component does nothing but hand it the host's functions.
pub(crate) fn find(component: &[u8]) -> Option<Range<usize>> {
    let (mut programs, mut depth) = (Vec::new(), 0);
    for payload in Parser::new(0).parse_all(component) {
        match payload.ok()? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ModuleSection { unchecked_range, .. } => {
                match role(component.get(unchecked_range.clone())?).filter(|_| depth == 1)? {
                    Role::Program => programs.push(unchecked_range),
                    Role::Shim => {}
                }
            }
            Payload::ComponentCanonicalSection(functions) => {
                functions.into_iter().all(|it| it.is_ok_and(is_plain)).then_some(())?;
            }
            _ => {}
        }
    }
    programs.pop().filter(|_| programs.is_empty())
}

enum Role {
    Program,
    Shim,
}

fn role(module: &[u8]) -> Option<Role> {
    let (mut is_served, mut names) = (true, Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload.ok()? {
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    let wasmparser::Import { module, name, .. } = import.ok()?;
                    is_served &= server(module, name).is_some();
                    names.push(name);
                }
            }
            Payload::ExportSection(section) => {
                names.extend(section.into_iter().flatten().map(|export| export.name));
            }
            Payload::CodeSectionStart { .. } => break,
            _ => {}
        }
    }
    if is_served && names.contains(&RUN) && names.contains(&REALLOC) {
        return Some(Role::Program);
    }
    names.contains(&SHIM_TABLE).then_some(Role::Shim)
}

fn server(interface: &str, name: &str) -> Option<Server> {
    imports::server(interface, name).or_else(|| linux::server(interface, name))
}

fn is_plain(function: CanonicalFunction) -> bool {
    use CanonicalOption::{Memory, Realloc, UTF8};
    let (CanonicalFunction::Lift { options, .. } | CanonicalFunction::Lower { options, .. }) =
        function
    else {
        return false;
    };
    options.iter().all(|option| matches!(option, UTF8 | Memory(_) | Realloc(_)))
}

/// The module, compiled, with what it imports.
pub(crate) struct Unwrapped {
    pub module: Module,
    /// One for each of its imports.
    servers: Vec<Server>,
    thunks: InstancePre<RankState>,
    linker: Linker<RankState>,
}

impl Unwrapped {
    /// Takes a module that [`find`] found, and [`imports::thunks_of_module`].
    pub fn new(module: Module, thunks: &Module) -> wasmtime::Result<Self> {
        let mut linker = Linker::new(module.engine());
        imports::add_to_module_linker(&mut linker)?;
        linux::add_to_module_linker(&mut linker)?;
        let servers = module.imports().filter_map(|it| server(it.module(), it.name())).collect();
        Ok(Self { module, servers, thunks: linker.instantiate_pre(thunks)?, linker })
    }

    /// Returns the function that runs the program, which gives 0 for success.
    pub async fn instantiate(
        &self,
        store: &mut Store<RankState>,
    ) -> wasmtime::Result<TypedFunc<(), u32>> {
        let thunks = self.thunks.instantiate_async(&mut *store).await?;
        let resolve = |(import, server): (ImportType, &Server)| match server {
            Server::Thunk(name) => thunks.get_export(&mut *store, name),
            Server::Linker(interface) => {
                self.linker.get(&mut *store, interface, import.name()).ok()
            }
        };
        let imports = Vec::from_iter(self.module.imports().zip(&self.servers).filter_map(resolve));
        let instance = Instance::new_async(&mut *store, &self.module, &imports).await?;
        let realloc = instance.get_func(&mut *store, REALLOC);
        imports::set_realloc(store, thunks, realloc)?;
        instance.get_typed_func(store, RUN)
    }
}
