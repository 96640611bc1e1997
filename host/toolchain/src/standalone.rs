//! `--standalone`: binds a program's MPI imports to the engine that was linked into it.
//!
//! The engine's object exports the very interfaces that `libmpi.a` imports, but an import and an
//! export of one function differ in the canonical ABI, so the linker cannot join them. A small
//! generated module for each interface does, in the role that the WASI adapter has for libc.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::{
    BlockType, CodeSection, EntityType, ExportKind, ExportSection, Function, FunctionSection,
    ImportSection, InstructionSink, MemArg, MemoryType, Module, RawSection, TypeSection, ValType,
};
use wasmparser::{Parser, Payload};
use wit_component::ComponentEncoder;
use wit_parser::abi::{AbiVariant, WasmSignature, WasmType};
use wit_parser::{Function as WitFunction, Resolve, SizeAlign, Type, TypeDefKind, WorldItem};

/// Where the engine's object is in the SDK.
const OBJECT: &str = "standalone.o";

/// The linker's arguments that add the engine of the SDK in `sdk`, and keep what it serves.
pub fn link_arguments(sdk: &Path) -> Result<Vec<String>> {
    let path = sdk.join(OBJECT);
    let object = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let (_, served) = split(&object)?;
    let exports = |interface: &Served| {
        let names = interface.functions.iter().map(|function| interface.export_name(function));
        names.map(|name| format!("--export={name}")).collect::<Vec<_>>()
    };
    let engine = [path.display().to_string(), "--wrap=__main_void".to_owned()];
    Ok(served.iter().flat_map(exports).chain(engine).collect())
}

/// An encoder for a linked `module`, which serves the module's own imports with whatever engine is
/// in it.
pub fn encoder(module: &[u8]) -> Result<ComponentEncoder> {
    let (module, served) = split(module)?;
    let mut encoder = ComponentEncoder::default().module(&module)?;
    for interface in served {
        encoder = encoder.adapter(&interface.name, &interface.adapter()?)?;
    }
    Ok(encoder)
}

/// An interface that the engine exports.
struct Served {
    name: String,
    functions: Vec<WitFunction>,
    resolve: Resolve,
}

/// Takes the declarations of the engine's exports out of a module, so that the component will not
/// export them too.
fn split(module: &[u8]) -> Result<(Vec<u8>, Vec<Served>)> {
    let (mut rest, mut served) = (Module::new(), Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else { continue };
        let section = RawSection { id, data: &module[range] };
        let declared = match payload {
            Payload::CustomSection(custom) if custom.name().starts_with("component-type") => {
                declared_in(&section)?
            }
            _ => Vec::new(),
        };
        if declared.is_empty() {
            rest.section(&section);
        }
        served.extend(declared);
    }
    Ok((rest.finish(), served))
}

/// The interfaces of wasmpi that the world in one of wit-bindgen's custom sections exports.
fn declared_in(section: &RawSection) -> Result<Vec<Served>> {
    let mut alone = Module::new();
    alone.section(section);
    let (_, bindgen) = wit_component::metadata::decode(&alone.finish())?;
    let resolve = &bindgen.resolve;
    let exports = resolve.worlds[bindgen.world].exports.iter().filter_map(|(key, item)| {
        let WorldItem::Interface { id, .. } = item else { return None };
        let functions = resolve.interfaces[*id].functions.values().cloned().collect();
        Some(Served { name: resolve.name_world_key(key), functions, resolve: resolve.clone() })
    });
    Ok(exports.filter(|interface| interface.name.starts_with("wasmpi:mpi/")).collect())
}

/// The index of `cabi_realloc` in an adapter. The engine's functions follow it.
const REALLOC: u32 = 0;
const MAIN_MODULE: &str = "__main_module__";

impl Served {
    fn export_name(&self, function: &WitFunction) -> String {
        format!("{}#{}", self.name, function.name)
    }

    fn adapter(&self) -> Result<Vec<u8>> {
        let (mut types, mut imports) = (TypeSection::new(), ImportSection::new());
        let (mut functions, mut exports) = (FunctionSection::new(), ExportSection::new());
        let mut code = CodeSection::new();
        let mut sizes = SizeAlign::default();
        sizes.fill(&self.resolve);

        let memory = MemoryType {
            minimum: 0,
            maximum: None,
            memory64: false,
            shared: false,
            page_size_log2: None,
        };
        imports.import("env", "memory", memory);
        types.ty().function([ValType::I32; 4], [ValType::I32]);
        imports.import(MAIN_MODULE, "cabi_realloc", EntityType::Function(0));
        let mut declare = |function, variant| {
            let WasmSignature { params, results, .. } =
                self.resolve.wasm_signature(variant, function);
            types.ty().function(params.iter().map(core_type), results.iter().map(core_type));
            types.len() - 1
        };
        for (callee, function) in (REALLOC + 1..).zip(&self.functions) {
            let export = EntityType::Function(declare(function, AbiVariant::GuestExport));
            imports.import(MAIN_MODULE, &self.export_name(function), export);
            functions.function(declare(function, AbiVariant::GuestImport));
            exports.export(&function.name, ExportKind::Func, callee + self.functions.len() as u32);
            code.function(&Bridge::build(&self.resolve, &sizes, function, callee)?);
        }
        let mut module = Module::new();
        module.section(&types).section(&imports).section(&functions);
        module.section(&exports).section(&code);
        Ok(module.finish())
    }
}

fn core_type(ty: &WasmType) -> ValType {
    match ty {
        WasmType::I32 | WasmType::Pointer | WasmType::Length => ValType::I32,
        WasmType::I64 | WasmType::PointerOrI64 => ValType::I64,
        WasmType::F32 => ValType::F32,
        WasmType::F64 => ValType::F64,
    }
}

/// A function that has an import's signature and calls the export.
///
/// An import borrows the lists among its arguments and an export frees them, so it copies those. An
/// export returns the address of a large result, which it copies to where the caller wants it. The
/// lists in a result pass to the caller as they are.
struct Bridge<'a> {
    resolve: &'a Resolve,
    sizes: &'a SizeAlign,
    code: Vec<u8>,
    /// How many locals there are, parameters included.
    locals: u32,
}

impl<'a> Bridge<'a> {
    fn build(
        resolve: &'a Resolve,
        sizes: &'a SizeAlign,
        function: &WitFunction,
        callee: u32,
    ) -> Result<Function> {
        let signature = resolve.wasm_signature(AbiVariant::GuestImport, function);
        ensure!(!signature.indirect_params, "{} has too many parameters to bind", function.name);
        let parameters = signature.params.len() as u32;
        let arguments = parameters - u32::from(signature.retptr);
        let mut bridge = Self { resolve, sizes, code: Vec::new(), locals: parameters };

        let mut pointers =
            (0..arguments).filter(|&i| signature.params[i as usize] == WasmType::Pointer);
        for parameter in &function.params {
            for ((_, element), pointer) in bridge.lists_in(&parameter.ty)?.iter().zip(&mut pointers)
            {
                bridge.copy_list(pointer, pointer + 1, element)?;
            }
        }
        let mut code = InstructionSink::new(&mut bridge.code);
        let large_result = function.result.as_ref().filter(|_| signature.retptr);
        if large_result.is_some() {
            code.local_get(arguments);
        }
        for argument in 0..arguments {
            code.local_get(argument);
        }
        code.call(callee);
        if let Some(result) = large_result {
            code.i32_const(sizes.size(result).size_wasm32() as i32).memory_copy(0, 0);
        }
        code.end();

        let mut body = Function::new([(bridge.locals - parameters, ValType::I32)]);
        body.raw(bridge.code);
        Ok(body)
    }

    /// The offset and the element type of each list that a value holds directly.
    fn lists_in(&self, ty: &Type) -> Result<Vec<(u64, Type)>> {
        let kind = match ty {
            Type::String => return Ok(vec![(0, Type::U8)]),
            Type::Id(id) => &self.resolve.types[*id].kind,
            _ => return Ok(Vec::new()),
        };
        let payloads = match kind {
            TypeDefKind::List(element) => return Ok(vec![(0, *element)]),
            TypeDefKind::Type(aliased) => return self.lists_in(aliased),
            TypeDefKind::Record(record) => {
                let mut lists = Vec::new();
                for (start, field) in self.sizes.field_offsets(record.fields.iter().map(|f| &f.ty))
                {
                    let start = start.size_wasm32() as u64;
                    lists
                        .extend(self.lists_in(field)?.into_iter().map(|(at, ty)| (start + at, ty)));
                }
                return Ok(lists);
            }
            TypeDefKind::Enum(_) => Vec::new(),
            TypeDefKind::Option(payload) => vec![*payload],
            TypeDefKind::Variant(variant) => {
                variant.cases.iter().filter_map(|case| case.ty).collect()
            }
            other => bail!("a parameter that is a {} cannot be bound", other.as_str()),
        };
        for payload in payloads {
            ensure!(self.lists_in(&payload)?.is_empty(), "a list in a variant cannot be bound");
        }
        Ok(Vec::new())
    }

    /// Makes the local `pointer` point to a deep copy of its list.
    fn copy_list(&mut self, pointer: u32, length: u32, element: &Type) -> Result<()> {
        let size = self.sizes.size(element).size_wasm32() as i32;
        let align = self.sizes.align(element).align_wasm32() as i32;
        let [bytes, cursor, inner_pointer, inner_length] = [0, 1, 2, 3].map(|i| self.locals + i);
        self.locals += 4;

        let mut code = InstructionSink::new(&mut self.code);
        code.local_get(length).i32_const(size).i32_mul().local_tee(bytes).if_(BlockType::Empty);
        code.i32_const(0).i32_const(0).i32_const(align).local_get(bytes).call(REALLOC);
        code.local_tee(cursor).local_get(pointer).local_get(bytes).memory_copy(0, 0);
        code.local_get(cursor).local_set(pointer);
        for (offset, inner_element) in self.lists_in(element)? {
            let word = |offset| MemArg { offset, align: 2, memory_index: 0 };
            let mut code = InstructionSink::new(&mut self.code);
            code.local_get(pointer).local_set(cursor).loop_(BlockType::Empty);
            code.local_get(cursor).i32_load(word(offset)).local_set(inner_pointer);
            code.local_get(cursor).i32_load(word(offset + 4)).local_set(inner_length);
            self.copy_list(inner_pointer, inner_length, &inner_element)?;
            let mut code = InstructionSink::new(&mut self.code);
            code.local_get(cursor).local_get(inner_pointer).i32_store(word(offset));
            code.local_get(cursor).i32_const(size).i32_add().local_tee(cursor);
            code.local_get(pointer).local_get(bytes).i32_add().i32_lt_u().br_if(0).end();
        }
        InstructionSink::new(&mut self.code).end();
        Ok(())
    }
}
