//! Calls that flang makes to the C library and to its runtime, and what serves them on wasm32.

use std::collections::{HashMap, HashSet};

use crate::bounds;
use crate::syntax::{Function, Role, leading_type};

/// The runtime's `malloc`, which takes 64 bits and ends the program if there is no memory.
const ALLOCATE: &str = "_FortranAAllocateTemporary";
const ALLOCATOR_ATTRIBUTES: &str =
    r#"nounwind allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc""#;

/// The name of what serves a function on wasm32, if it has another.
fn substitute(name: &str) -> Option<String> {
    if name == "_hypotf" {
        return Some("hypotf".into());
    }
    // C's `lround` returns 32 bits here.
    if let Some(real) = name.strip_prefix("llvm.lround.i64.") {
        return Some(format!("llvm.llround.i64.{real}"));
    }
    // The runtime has one entry for all types, which it reads from the descriptors.
    let typed = regex!(
        r"^(_FortranA(?:Matmul|MatmulTranspose|Maxloc|Minloc))(?:(?:Integer|Real|Complex|Logical)[1248]|Character)+$"
    );
    typed.captures(name).map(|found| found[1].into())
}

/// Whether a library function returns `COMPLEX(4)`: in an `i64` on x86, but through memory here.
fn returns_complex(function: &Function) -> bool {
    let known =
        regex!(r"^(c(a?(sin|cos|tan)h?|exp|log|pow|sqrt)f|__(div|mul)sc3|_FortranAcpow[ik])$");
    function.result == "i64" && known.is_match(function.name)
}

/// Declares such a function rightly, and defines `packed.NAME` to be called as flang calls it.
fn packing_wrapper(function: &Function) -> [String; 8] {
    let name = function.name;
    let types: Vec<_> = function.arguments.iter().map(|argument| leading_type(argument)).collect();
    let named = types.iter().enumerate().map(|(index, kind)| format!("{kind} %argument{index}"));
    let (named, result) = (Vec::from_iter(named).join(", "), "ptr sret({ float, float })");
    [
        format!("declare void @{name}({result}, {})", types.join(", ")),
        format!("define internal i64 @packed.{name}({named}) {{"),
        "  %result = alloca i64, align 8".into(),
        format!("  call void @{name}({result} %result, {named})"),
        "  %packed = load i64, ptr %result, align 8".into(),
        "  ret i64 %packed".into(),
        "}".into(),
        String::new(),
    ]
}

/// Sends a call of `malloc` to the runtime, with the size as it was before flang cut it to 32 bits.
fn allocation(line: &str, size: &str, whole_sizes: &HashMap<&str, &str>, unique: usize) -> String {
    let call = |wide: &str| {
        line.replace(&format!("@malloc(i32 {size})"), &format!("@{ALLOCATE}(i64 {wide})"))
    };
    match whole_sizes.get(size) {
        Some(whole) => call(whole),
        None => format!(
            "  %size.{unique} = zext i32 {size} to i64\n{}",
            call(&format!("%size.{unique}"))
        ),
    }
}

pub fn adapt_calls(lines: &mut Vec<String>) {
    let mut adapted = Vec::with_capacity(lines.len());
    let (mut whole_sizes, mut substitutes) = (HashMap::new(), HashSet::new());
    for line in lines.iter() {
        if let Some((narrow, rest)) = line.split_once(" = trunc i64 ") {
            whole_sizes.extend(rest.split_once(" to i32").map(|(whole, _)| (narrow.trim(), whole)));
        }
        let Some(function) = Function::parse(line) else {
            adapted.push(line.clone());
            continue;
        };
        let renamed =
            |name: &str| line.replacen(&format!("@{}(", function.name), &format!("@{name}("), 1);
        match (function.role, function.name, &function.arguments[..]) {
            (Role::Definition, ..) => {
                whole_sizes.clear();
                adapted.push(line.clone());
            }
            (Role::Declaration, "malloc", _) => {
                let declaration =
                    format!("declare noalias ptr @{ALLOCATE}(i64) {ALLOCATOR_ATTRIBUTES}");
                adapted.extend([line.clone(), declaration]);
            }
            (Role::Declaration, bounds::CHECK, _) => {
                adapted.extend(bounds::check_definition().lines().map(String::from));
            }
            (Role::Call, "malloc", [size]) if size.starts_with("i32 ") => {
                let text = allocation(line, &size["i32 ".len()..], &whole_sizes, adapted.len());
                adapted.extend(text.lines().map(String::from));
            }
            (Role::Declaration, ..) if returns_complex(&function) => {
                adapted.extend(packing_wrapper(&function));
            }
            (Role::Call, name, _) if returns_complex(&function) => {
                adapted.push(renamed(&format!("packed.{name}")));
            }
            (role, name, _) => match substitute(name) {
                Some(name) if role == Role::Declaration && !substitutes.insert(name.clone()) => {}
                Some(name) => adapted.push(renamed(&name)),
                None => adapted.push(line.clone()),
            },
        }
    }
    *lines = adapted;
}
