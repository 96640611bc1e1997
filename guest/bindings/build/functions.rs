//! The functions of an interface, as its importer calls them.

use heck::ToSnakeCase;
use wit_parser::abi::{AbiVariant, WasmType};
use wit_parser::{Function, InterfaceId, Type, TypeDefKind};

use crate::types::Types;

/// A function as an import of a core module.
struct Import<'a> {
    types: &'a Types<'a>,
    function: &'a Function,
    module: String,
    name: String,
    /// The Rust type of each core parameter. With `by_pointer`, the last is the result's place.
    parameters: Vec<&'static str>,
    result: Option<&'static str>,
    by_pointer: bool,
}

fn core_type(ty: &WasmType) -> &'static str {
    match ty {
        WasmType::I32 | WasmType::Pointer | WasmType::Length => "u32",
        WasmType::I64 | WasmType::PointerOrI64 => "u64",
        WasmType::F32 | WasmType::F64 => unimplemented!("a floating-point parameter"),
    }
}

fn imports_of<'a>(types: &'a Types, interface: InterfaceId) -> impl Iterator<Item = Import<'a>> {
    types.resolve.interfaces[interface].functions.values().map(move |function| {
        let signature = types.resolve.wasm_signature(AbiVariant::GuestImport, function);
        assert!(!signature.indirect_params, "{} has too many parameters", function.name);
        Import {
            types,
            function,
            module: types.resolve.id_of(interface).expect("the interface has a name"),
            name: function.name.to_snake_case(),
            parameters: signature.params.iter().map(core_type).collect(),
            result: signature.results.first().map(core_type),
            by_pointer: signature.retptr,
        }
    })
}

/// A safe function for each import.
pub fn imports(types: &Types, interface: InterfaceId) -> String {
    imports_of(types, interface).map(|import| import.caller()).collect()
}

impl Import<'_> {
    /// Each parameter's name and type, and its first slot.
    fn arguments(&self) -> impl Iterator<Item = (String, &Type, usize)> {
        self.function.params.iter().scan(0, |next, parameter| {
            let slot = std::mem::replace(next, *next + self.types.slots(&parameter.ty));
            Some((parameter.name.to_snake_case(), &parameter.ty, slot))
        })
    }

    fn signature(&self, passed_as: impl Fn(&Type) -> String) -> String {
        let parameters: String =
            self.arguments().map(|(name, ty, _)| format!("{name}: {}, ", passed_as(ty))).collect();
        let result = self.function.result.map_or("()".into(), |ty| self.types.name(&ty));
        format!("fn {}({parameters}) -> {result}", self.name)
    }

    fn core_signature(&self) -> String {
        let parameters = self.parameters.iter().enumerate();
        let parameters: String = parameters.map(|(slot, ty)| format!("p{slot}: {ty}, ")).collect();
        format!("({parameters}) -> {}", self.result.unwrap_or("()"))
    }

    /// Whether the result is a list, whose block passes to the caller.
    fn returns_list(&self) -> bool {
        let Some(result) = &self.function.result else { return false };
        let is_list = matches!(self.types.kind(result), Some(TypeDefKind::List(_)));
        assert!(is_list || !self.types.has_lists(result), "{} nests a list", self.name);
        is_list
    }

    fn caller(&self) -> String {
        let Import { types, module, function, .. } = self;
        let signature = self.signature(|ty| match types.kind(ty) {
            Some(TypeDefKind::List(element)) => format!("&[{}]", types.name(element)),
            _ if *ty == Type::String => "&str".into(),
            _ if types.has_lists(ty) => format!("&{}", types.name(ty)),
            _ => types.name(ty),
        });
        let flatten = |(name, ty, slot)| match types.kind(ty) {
            Some(TypeDefKind::List(_)) => format!("lend({name}, &mut slots[{slot}..], lent); "),
            _ if *ty == Type::String => {
                format!("lend({name}.as_bytes(), &mut slots[{slot}..], lent); ")
            }
            _ => format!("{name}.flatten(&mut slots[{slot}..], lent); "),
        };
        let flatten: String = self.arguments().map(flatten).collect();
        let (count, passed) = (self.parameters.len(), self.parameters.iter().enumerate());
        let passed: String = passed.map(|(slot, ty)| format!("slots[{slot}] as {ty}, ")).collect();
        let call = match &function.result {
            Some(result) if self.by_pointer => format!(
                "let mut area = MaybeUninit::<[u64; {}]>::uninit(); \
                 let area = area.as_mut_ptr().cast::<u8>(); \
                 slots[{count} - 1] = offset_of(area).into(); import({passed}); {}(area)",
                types.size(result).div_ceil(8),
                if self.returns_list() { "take_list" } else { "Abi::load" },
            ),
            Some(_) => format!("Abi::unflatten(&[import({passed}).into()])"),
            None => format!("import({passed})"),
        };
        let has_lists = self.arguments().any(|(_, ty, _)| types.has_lists(ty));
        format!(
            "#[inline{}] pub {signature} {{
    #[link(wasm_import_module = {module:?})]
    unsafe extern \"C\" {{ #[link_name = {:?}] fn import{}; }}
    let (mut slots, lent) = ([0u64; {count}], &mut Lent::new());
    {flatten}
    unsafe {{ {call} }}\n}}\n",
            if has_lists { "" } else { "(always)" },
            function.name,
            self.core_signature(),
        )
    }
}
