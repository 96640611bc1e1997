//! wasm64's calling convention, for IR in which flang passes and returns aggregates as values.
//!
//! LLVM itself returns an aggregate as C does, and passes one that holds a single scalar. Left are:
//!
//! | Value | Becomes |
//! |---|---|
//! | A string argument | Its address, and its length after the last argument, as in gfortran |
//! | A string result | Nothing: the caller has passed the place for it |
//! | A COMPLEX or derived argument | The address of a copy |
//! | A single character | A `char` |

use std::collections::HashSet;

use regex::Captures;
use wasmpi_target::Target;

use crate::Refusal;
use crate::layout::Types;
use crate::syntax::{CHARACTER, Function, Role, leading_type};

const STRING: &str = "{ ptr, i64 }";

/// The arguments of a function or a call, in their new form.
#[derive(Default)]
struct Arguments {
    passed: Vec<String>,
    lengths: Vec<String>,
    /// The instructions that take values apart before a call, or put them together in a function.
    instructions: Vec<String>,
}

impl Arguments {
    fn line(&self, function: &Function) -> String {
        // An access through null must stay, so that it traps.
        let attributes =
            if function.role == Role::Definition { " null_pointer_is_valid" } else { "" };
        let line = function.rewritten(&[&self.passed[..], &self.lengths].concat(), attributes);
        if function.result == STRING { line.replacen(STRING, "void", 1) } else { line }
    }
}

struct Rewriter {
    types: Types,
    output: Vec<String>,
    /// The line of `output` after which the current function allocates its copies.
    start: usize,
    /// Its parameters that have changed type. The old value of `%N` is now `%whole.N`.
    changed: HashSet<String>,
    returns_string: bool,
    /// Makes the names of new values unique.
    count: usize,
}

impl Rewriter {
    fn by_address(&self, kind: &str) -> Option<String> {
        let alignment = self.types.alignment(kind);
        (self.types.scalars(kind) > 1).then(|| format!("ptr byval({kind}) align {alignment}"))
    }

    /// The parameters of a declaration, which have no names, or of a definition.
    fn parameters(&mut self, function: &Function) -> Arguments {
        let mut new = Arguments::default();
        for &parameter in &function.arguments {
            let kind = leading_type(parameter);
            let name = parameter[kind.len()..].rsplit(' ').next().filter(|it| it.starts_with('%'));
            let (name, number) = (name.unwrap_or_default(), name.map_or("", |name| &name[1..]));
            let whole = format!("  %whole.{number} =");
            if kind == STRING {
                let length =
                    if name.is_empty() { String::new() } else { format!("%length.{number}") };
                new.passed.push(format!("ptr {name}"));
                new.lengths.push(format!("i64 {length}"));
                new.instructions.extend([
                    format!("  %half.{number} = insertvalue {STRING} poison, ptr {name}, 0"),
                    format!("{whole} insertvalue {STRING} %half.{number}, i64 {length}, 1"),
                ]);
            } else if kind == CHARACTER {
                new.passed.push(format!("i8 {name}"));
                new.instructions.push(format!("{whole} insertvalue {kind} poison, i8 {name}, 0"));
            } else if let Some(address) = self.by_address(kind) {
                new.passed.push(format!("{address} {name}"));
                new.instructions.push(format!("{whole} load {kind}, ptr {name}"));
            } else {
                new.passed.push(parameter.into());
                continue;
            }
            self.changed.insert(name.into());
        }
        new
    }

    fn call(&mut self, call: &Function, line: &str) -> Option<()> {
        let mut new = Arguments::default();
        for &argument in &call.arguments {
            self.count += 1;
            let (kind, part) = (leading_type(argument), format!("%part.{}", self.count));
            if kind == STRING {
                new.instructions.extend([
                    format!("  {part} = extractvalue {argument}, 0"),
                    format!("  {part}.length = extractvalue {argument}, 1"),
                ]);
                new.passed.push(format!("ptr {part}"));
                new.lengths.push(format!("i64 {part}.length"));
            } else if kind == CHARACTER {
                new.instructions.push(format!("  {part} = extractvalue {argument}, 0"));
                new.passed.push(format!("i8 {part}"));
            } else if let Some(address) = self.by_address(kind) {
                self.output.get_mut(self.start)?.push_str(&format!("\n  {part} = alloca {kind}"));
                new.instructions.push(format!("  store {argument}, ptr {part}"));
                new.passed.push(format!("{address} {part}"));
            } else {
                new.passed.push(argument.into());
            }
        }
        let adapted = new.line(call);
        self.output.append(&mut new.instructions);
        if call.result != STRING {
            self.output.push(adapted);
            return Some(());
        }
        let (result, _) = line.split_once(" = ")?;
        let ["ptr", "i64", ..] = Vec::from_iter(call.types())[..] else { return None };
        let [place, length] = [0, 1].map(|index| call.arguments[index].rsplit(' ').next());
        let half = format!("%part.{}.result", self.count);
        self.output.extend([
            format!("  {}", adapted.split_once(" = ")?.1),
            format!("  {half} = insertvalue {STRING} poison, ptr {}, 0", place?),
            format!("{result} = insertvalue {STRING} {half}, i64 {}, 1", length?),
        ]);
        Some(())
    }

    fn instruction(&mut self, line: &str) -> Option<()> {
        let rename = |found: &Captures| match self.changed.contains(&found[0]) {
            true => format!("%whole.{}", &found[0][1..]),
            false => found[0].into(),
        };
        let line = match self.changed.is_empty() {
            true => line.into(),
            false => regex!(r#""[^"]*"|%[\w.$]+"#).replace_all(line, rename),
        };
        match Function::parse(&line) {
            Some(call) if !call.name.starts_with("llvm.") => return self.call(&call, &line),
            _ if self.returns_string && line.starts_with("  ret ") => {
                let place = line.find(", !dbg").map_or("", |start| &line[start..]);
                self.output.push(format!("  ret void{place}"));
            }
            _ => self.output.push(line.into()),
        }
        Some(())
    }

    /// `None` if the line is not what flang is known to write.
    fn line(&mut self, line: &str) -> Option<()> {
        if line.starts_with(' ') {
            return self.instruction(line);
        }
        match Function::parse(line).filter(|it| !it.name.starts_with("llvm.")) {
            Some(function) => {
                self.changed.clear();
                let mut parameters = self.parameters(&function);
                (self.start, self.returns_string) = (self.output.len(), function.result == STRING);
                self.output.push(parameters.line(&function));
                if function.role == Role::Definition {
                    self.output.append(&mut parameters.instructions);
                }
            }
            None => self.output.push(line.into()),
        }
        Some(())
    }
}

pub fn apply(lines: &mut Vec<String>) -> Result<(), Refusal> {
    let mut rewriter = Rewriter {
        types: Types::of(lines, Target::Wasm64),
        output: Vec::with_capacity(lines.len()),
        start: usize::MAX,
        changed: HashSet::new(),
        returns_string: false,
        count: 0,
    };
    for line in lines.iter() {
        rewriter.line(line).ok_or_else(|| Refusal::unrecognised(line))?;
    }
    *lines = rewriter.output.iter().flat_map(|it| it.split('\n')).map(String::from).collect();
    Ok(())
}
