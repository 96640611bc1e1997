//! The target that a module names, and how its functions meet the C library and the line tables.

use wasmpi_target::Target;

use crate::Refusal;
use crate::syntax::{CHARACTER, Function, Role};

/// The lines with which a module names its target.
pub fn header(target: Target) -> String {
    let (bits, triple) = match target {
        Target::Wasm64 => (64, "wasm64-unknown-unknown"),
        Target::Wasm32 => (32, "wasm32-unknown-wasip1"),
    };
    let rest = "p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20";
    format!("target datalayout = \"e-m:e-p:{bits}:{bits}-{rest}\"\ntarget triple = \"{triple}\"\n")
}

/// C on WebAssembly relies on a small integer being extended by the one who passes or returns it.
fn extend_small_integers(function: &Function, line: &str) -> Option<String> {
    let extension = |kind: &str| match kind {
        "i8" | "i16" => Some("signext"),
        "i1" => Some("zeroext"),
        _ => None,
    };
    let is_extended = |text: &str| text.contains("signext ") || text.contains("zeroext ");
    match function.role {
        Role::Call if !function.name.starts_with("llvm.") => {
            let extend = |&argument: &&str| {
                let (kind, rest) = argument.split_once(' ').unwrap_or_default();
                let extension = extension(kind).filter(|_| !is_extended(argument));
                extension.map_or(argument.into(), |extension| format!("{kind} {extension} {rest}"))
            };
            Some(function.rewritten(&Vec::from_iter(function.arguments.iter().map(extend)), ""))
        }
        Role::Definition if !is_extended(line.split('@').next()?) => {
            let (extension, result) = (extension(function.result)?, function.result);
            Some(line.replacen(&format!(" {result} @"), &format!(" {extension} {result} @"), 1))
        }
        _ => None,
    }
}

/// A BIND(C) function returns a CHARACTER as an array, which LLVM cannot extend as C expects of a `char`.
fn return_characters_as_bytes(lines: &mut Vec<String>) {
    for (index, line) in std::mem::take(lines).into_iter().enumerate() {
        let returned = line.strip_prefix("  ret ").filter(|it| it.starts_with(CHARACTER));
        let role = Function::parse(&line).filter(|it| it.result == CHARACTER).map(|it| it.role);
        let as_byte = |text: &str| text.replacen(CHARACTER, "i8", 1);
        match (returned, role, line.split_once(" = ")) {
            (Some(returned), ..) => {
                let (value, place) =
                    returned.split_at(returned.find(", !").unwrap_or(returned.len()));
                lines.push(format!("  %byte.{index} = extractvalue {value}, 0"));
                lines.push(format!("  ret i8 %byte.{index}{place}"));
            }
            (_, Some(Role::Call), Some((result, call))) => {
                lines.push(format!("  %byte.{index} = {}", as_byte(call)));
                lines.push(format!(
                    "{result} = insertvalue {CHARACTER} poison, i8 %byte.{index}, 0"
                ));
            }
            (_, Some(_), _) => lines.push(as_byte(&line)),
            _ => lines.push(line),
        }
    }
}

/// Gives `main` the name and the parameters by which the C library calls it. It loses its lines,
/// which would only put the END statement into every backtrace.
fn rename_main(lines: &mut [String]) -> Result<(), Refusal> {
    const MAIN: &str = "@main(i32 %0, ptr %1, ptr %2)";
    let defines = |name: &str| {
        lines.iter().position(|line| line.starts_with("define ") && line.contains(name))
    };
    let start = match (defines(MAIN), defines("@_QQmain(")) {
        (Some(start), _) => start,
        (None, Some(program)) => return Err(Refusal::unrecognised(&lines[program])),
        (None, None) => return Ok(()),
    };
    for line in lines[start..].iter_mut().take_while(|line| *line != "}") {
        *line = regex!(r",? !dbg !\d+")
            .replace(line, "")
            .replace(MAIN, "@__main_argc_argv(i32 %0, ptr %1)")
            .replace("ptr %2", "ptr null")
            .replace("@_QQmain()", "@_QQmain() noinline");
    }
    Ok(())
}

pub fn replace(lines: &mut Vec<String>, target: Target) -> Result<(), Refusal> {
    return_characters_as_bytes(lines);
    rename_main(lines)?;
    for line in lines {
        if line.starts_with("target datalayout") {
            *line = header(target);
        } else if line.starts_with("target triple") {
            line.clear();
        } else if line.starts_with("attributes #") {
            // A group may not be empty, and no Fortran procedure throws.
            let foreign =
                regex!(r#""(target-cpu|tune-cpu|target-features|frame-pointer)"="[^"]*""#);
            *line = foreign.replace_all(line, "nounwind").into();
        } else if line.starts_with('!') && line.contains("= distinct !DICompileUnit(") {
            // Without this, line tables do not name a procedure into which nothing was inlined.
            *line =
                line.replace(": LineTablesOnly", ": LineTablesOnly, debugInfoForProfiling: true");
        } else if line.starts_with("de") && !line.contains("@llvm.") {
            // A procedure that starts a nonblocking call does keep the address of its argument.
            // LLVM works out by itself which procedures do not.
            *line = line.replace(" captures(none)", "");
        }
        if let Some(extended) =
            Function::parse(line).and_then(|it| extend_small_integers(&it, line))
        {
            *line = extended;
        }
    }
    Ok(())
}

/// LLVM IR that was made from a `.fir` file names that file in its line tables. Returns it with
/// `source`, compiled in `folder`, in that place.
pub fn name_source(ir: &str, source: &str, folder: &str) -> String {
    let [source, folder] = [source, folder].map(escape);
    let file = format!("!DIFile(filename: \"{source}\", directory: \"{folder}\")");
    regex!(r#"!DIFile\(filename: "[^"]*\.fir", directory: "[^"]*"\)"#).replace(ir, file).into()
}

/// Gives a module's object a custom section. The linker joins those of one name.
pub fn add_section(lines: &mut Vec<String>, name: &str, text: &str) {
    const LIST: &str = "!wasm.custom_sections = !{";
    let number = |line: &String| line.strip_prefix('!')?.split(' ').next()?.parse::<u32>().ok();
    let node = lines.iter().filter_map(number).max().map_or(0, |last| last + 1);
    match lines.iter_mut().find(|line| line.starts_with(LIST)) {
        Some(list) => list.insert_str(list.len() - 1, &format!(", !{node}")),
        None => lines.push(format!("{LIST}!{node}}}")),
    }
    lines.push(format!("!{node} = !{{!\"{name}\", !\"{}\"}}", escape(text)));
}

/// Text as it stands between LLVM's quotes.
fn escape(text: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b" _".contains(&byte);
    text.bytes()
        .map(|it| if plain(it) { char::from(it).into() } else { format!("\\{it:02X}") })
        .collect()
}
