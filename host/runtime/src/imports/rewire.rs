//! Puts a thunk in the place of each `canon lower` of a function in the table.
//!
//! A component that imports any gets a prologue, which imports the entries and instantiates the
//! thunks. All its own items move up past those. Core modules are copied byte for byte.

use wasm_encoder::reencode::{Error, Reencode, ReencodeComponent, component_utils};
use wasm_encoder::{
    Alias, CanonicalFunctionSection, Component, ComponentAliasSection, ComponentExportKind,
    ComponentImportSection, ComponentInstanceSection, ComponentSectionId, ComponentTypeRef,
    ComponentTypeSection, ExportKind, InstanceSection, InstanceType, ModuleArg, ModuleSection,
    NestedComponentSection, PrimitiveValType, RawSection,
};
use wasmparser::{
    CanonicalFunction, CanonicalOption, ComponentAlias, ComponentExternalKind as Kind,
    ComponentInstance, Parser, Payload,
};
use wasmpi_imports::{Returns, Signature, unversioned};

use super::thunks::{self, REALLOC, Realloc};
use super::{ENTRIES, Import, NARROWEST, entry_name, rows, width};

type Result<T> = std::result::Result<T, Error<&'static str>>;

const MOST_NESTING: usize = 32;

/// The prologue's core instances.
const CORE_ENTRIES: u32 = 0;
const CORE_THUNKS: u32 = 1;

/// Takes a component all of whose sections lie within it.
pub(crate) fn rewire(component: &[u8]) -> anyhow::Result<Vec<u8>> {
    let rewired = Rewiring(Vec::new()).component(Parser::new(0), component, component);
    Ok(rewired.map_err(|error| anyhow::anyhow!("{error}"))?.finish())
}

/// The components and types that are being copied, the innermost last.
struct Rewiring(Vec<Scope>);

#[derive(Default)]
struct Scope {
    /// How many items the prologue has. Types and instances count alike, as do both kinds of function.
    added_instances: u32,
    added_functions: u32,
    added_modules: u32,
    /// By old index: the interface of the table that an instance is.
    interfaces: Vec<Option<&'static str>>,
    /// By old index: the row of the table that a function is.
    rows: Vec<Option<(usize, Signature)>>,
    /// By old index: the new one.
    core_instances: Vec<u32>,
    next_core_instance: u32,
}

fn interface(name: &str) -> Option<&'static str> {
    Import::all().map(|import| import.interface).find(|it| unversioned(it) == unversioned(name))
}

/// These have a module each, which is instantiated where the program's `realloc` is known.
fn rows_of_lists() -> impl Iterator<Item = (usize, Signature)> {
    rows().filter(|(_, signature)| signature.returns == Returns::List)
}

/// Whether a component, or one inside it, imports from the table.
fn needs_entries(component: &[u8]) -> bool {
    Parser::new(0).parse_all(component).map_while(std::result::Result::ok).any(|payload| {
        let Payload::ComponentImportSection(imports) = payload else { return false };
        imports.into_iter().flatten().any(|import| interface(import.name.name).is_some())
    })
}

fn prologue(component: &mut Component) -> Scope {
    let (mut entries, mut aliases) = (InstanceType::new(), ComponentAliasSection::new());
    let (mut lowerings, mut lowered) = (CanonicalFunctionSection::new(), Vec::new());
    let widths = rows().map(|(_, signature)| width(signature)).chain([NARROWEST]);
    for (index, width) in (0..).zip(widths) {
        let (name, word) = (entry_name(index as usize), PrimitiveValType::U64);
        let names = Vec::from_iter((0..width).map(|parameter| format!("word{parameter}")));
        let parameters = names.iter().map(|name| (name.as_str(), word));
        entries.ty().function().params(parameters).result(Some(word.into()));
        entries.export(name.as_str(), ComponentTypeRef::Func(index));
        let kind = ComponentExportKind::Func;
        aliases.alias(Alias::InstanceExport { instance: 0, kind, name: &name });
        lowerings.lower(index, []);
        lowered.push((name, ExportKind::Func, index));
    }
    let mut types = ComponentTypeSection::new();
    types.instance(&entries);
    component.section(&types);
    component.section(ComponentImportSection::new().import(ENTRIES, ComponentTypeRef::Instance(0)));
    component.section(&aliases).section(&lowerings);

    let plain = Vec::from_iter(rows().filter(|(_, it)| it.returns != Returns::List));
    component.section(&ModuleSection(&thunks::module(&plain, Realloc::Unused)));
    for row in rows_of_lists() {
        component.section(&ModuleSection(&thunks::module(&[row], Realloc::Imported)));
    }
    let mut instances = InstanceSection::new();
    instances.export_items(lowered).instantiate(0, [(ENTRIES, ModuleArg::Instance(CORE_ENTRIES))]);
    component.section(&instances);
    Scope {
        added_instances: 1,
        added_functions: lowerings.len(),
        added_modules: 1 + rows_of_lists().count() as u32,
        next_core_instance: instances.len(),
        ..Scope::default()
    }
}

impl Scope {
    fn add(
        &mut self,
        kind: Kind,
        interface: Option<&'static str>,
        row: Option<(usize, Signature)>,
    ) {
        match kind {
            Kind::Instance => self.interfaces.push(interface),
            Kind::Func => self.rows.push(row),
            _ => {}
        }
    }

    fn add_alias(&mut self, kind: Kind, instance: u32, name: &str) {
        let of = self.interfaces.get(instance as usize).copied().flatten();
        let is_it =
            |(_, import): &(_, &Import)| Some(import.interface) == of && import.is_named(name);
        let row = Import::all().enumerate().find(is_it);
        self.add(kind, None, row.map(|(index, import)| (index, import.signature)));
    }

    /// Follows the index spaces through a section. Its errors show when it is copied.
    fn note(&mut self, section: &Payload) {
        match section {
            Payload::ComponentImportSection(imports) => {
                for import in imports.clone().into_iter().flatten() {
                    self.add(import.ty.kind(), interface(import.name.name), None);
                }
            }
            Payload::ComponentAliasSection(aliases) => {
                for alias in aliases.clone().into_iter().flatten() {
                    if let ComponentAlias::InstanceExport { kind, instance_index, name } = alias {
                        self.add_alias(kind, instance_index, name);
                    }
                }
            }
            Payload::ComponentExportSection(exports) => {
                exports.clone().into_iter().flatten().for_each(|it| self.add(it.kind, None, None));
            }
            Payload::ComponentInstanceSection(instances) => {
                instances.clone().into_iter().flatten().for_each(|_| self.interfaces.push(None));
            }
            Payload::InstanceSection(instances) => {
                for _ in instances.clone().into_iter().flatten() {
                    self.core_instances.push(self.next_core_instance);
                    self.next_core_instance += 1;
                }
            }
            _ => {}
        }
    }

    /// Defines the next core function as a thunk, if `function` lowers one of the table.
    fn replace(&mut self, component: &mut Component, function: &CanonicalFunction) -> Option<()> {
        let CanonicalFunction::Lower { func_index, options } = function else { return None };
        let (index, signature) = self.rows.get(*func_index as usize).copied()??;
        let mut realloc = None;
        for option in options {
            match option {
                CanonicalOption::UTF8 | CanonicalOption::Memory(_) => {}
                CanonicalOption::Realloc(function) => realloc = Some(*function),
                _ => return None,
            }
        }
        let mut instance = CORE_THUNKS;
        if signature.returns == Returns::List {
            let module = 1 + rows_of_lists().position(|(other, _)| other == index)? as u32;
            let realloc =
                (REALLOC, ExportKind::Func, realloc?.saturating_add(self.added_functions));
            let arguments = [(ENTRIES, CORE_ENTRIES), (REALLOC, self.next_core_instance)];
            let arguments = arguments.map(|(name, instance)| (name, ModuleArg::Instance(instance)));
            let mut instances = InstanceSection::new();
            component.section(instances.export_items([realloc]).instantiate(module, arguments));
            instance = self.next_core_instance + 1;
            self.next_core_instance += instances.len();
        }
        let (kind, name) = (ExportKind::Func, &entry_name(index));
        let alias = Alias::CoreInstanceExport { instance, kind, name };
        component.section(ComponentAliasSection::new().alias(alias));
        Some(())
    }
}

impl Rewiring {
    fn scope(&mut self) -> &mut Scope {
        self.0.last_mut().expect("every item lies in a component")
    }

    /// Moves an index of the scope that is `count` levels out.
    fn moved(&self, count: u32, index: u32, added: fn(&Scope) -> u32) -> u32 {
        index.saturating_add(self.0.iter().rev().nth(count as usize).map_or(0, added))
    }

    fn component(&mut self, parser: Parser, bytes: &[u8], whole: &[u8]) -> Result<Component> {
        if self.0.len() == MOST_NESTING {
            return Err(Error::UserError("its components are nested too deeply"));
        }
        let mut component = Component::new();
        self.0.push(if needs_entries(bytes) { prologue(&mut component) } else { Scope::default() });
        component_utils::parse_component(self, &mut component, parser, bytes, whole)?;
        self.0.pop();
        Ok(component)
    }
}

impl Reencode for Rewiring {
    type Error = &'static str;

    fn function_index(&mut self, function: u32) -> Result<u32> {
        Ok(self.moved(0, function, |scope| scope.added_functions))
    }
}

impl ReencodeComponent for Rewiring {
    fn push_depth(&mut self) {
        self.0.push(Scope::default());
    }

    fn pop_depth(&mut self) {
        self.0.pop();
    }

    fn component_type_index(&mut self, ty: u32) -> u32 {
        self.outer_component_type_index(0, ty)
    }

    fn outer_component_type_index(&mut self, count: u32, ty: u32) -> u32 {
        self.moved(count, ty, |scope| scope.added_instances)
    }

    fn component_instance_index(&mut self, instance: u32) -> u32 {
        self.moved(0, instance, |scope| scope.added_instances)
    }

    fn component_func_index(&mut self, function: u32) -> u32 {
        self.moved(0, function, |scope| scope.added_functions)
    }

    fn module_index(&mut self, module: u32) -> u32 {
        self.outer_module_index(0, module)
    }

    fn outer_module_index(&mut self, count: u32, module: u32) -> u32 {
        self.moved(count, module, |scope| scope.added_modules)
    }

    fn instance_index(&mut self, instance: u32) -> u32 {
        self.scope().core_instances.get(instance as usize).copied().unwrap_or(u32::MAX)
    }

    fn parse_component_payload(
        &mut self,
        component: &mut Component,
        section: Payload<'_>,
        whole: &[u8],
    ) -> Result<()> {
        self.scope().note(&section);
        match section {
            Payload::CustomSection(_) => {}
            Payload::ModuleSection { unchecked_range, .. } => {
                let id = ComponentSectionId::CoreModule.into();
                component.section(&RawSection { id, data: &whole[unchecked_range] });
            }
            Payload::ComponentSection { parser, unchecked_range } => {
                let inner = self.component(parser, &whole[unchecked_range], whole)?;
                component.section(&NestedComponentSection(&inner));
            }
            Payload::ComponentCanonicalSection(functions) => {
                for function in functions {
                    let function = function?;
                    if let CanonicalFunction::Lift { .. } = function {
                        self.scope().rows.push(None);
                    }
                    if self.scope().replace(component, &function).is_none() {
                        let mut copy = CanonicalFunctionSection::new();
                        self.parse_component_canonical(&mut copy, function)?;
                        component.section(&copy);
                    }
                }
            }
            other => component_utils::parse_component_payload(self, component, other, whole)?,
        }
        Ok(())
    }

    /// Hands the entries on to an inner component, which ignores them if it has no prologue.
    fn parse_component_instance(
        &mut self,
        instances: &mut ComponentInstanceSection,
        instance: ComponentInstance<'_>,
    ) -> Result<()> {
        match instance {
            ComponentInstance::Instantiate { component_index, args }
                if self.scope().added_instances > 0 =>
            {
                let mut arguments = vec![(ENTRIES, ComponentExportKind::Instance, 0)];
                for argument in &args {
                    let index = self.component_external_index(argument.kind, argument.index);
                    arguments.push((argument.name, argument.kind.into(), index));
                }
                instances.instantiate(component_index, arguments);
                Ok(())
            }
            other => component_utils::parse_component_instance(self, instances, other),
        }
    }
}
