//! LLVM's text as the rewrites see it. The driver's reader parses it.

use wasmpi_driver::llvm_text::{self, length_to};
pub use wasmpi_driver::llvm_text::{Kind as Role, leading_type};

use crate::Refusal;

/// How flang passes one character by value.
pub const CHARACTER: &str = "[1 x i8]";

/// The types of the members of the structure that opens `text` with a brace.
pub fn members(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = &text[1..][..length_to(&text[1..], |byte| byte == b'}')];
    std::iter::from_fn(move || {
        let (member, after) = rest.split_at(length_to(rest, |byte| byte == b','));
        rest = after.get(1..).unwrap_or_default();
        Some(member.trim()).filter(|member| !member.is_empty())
    })
}

/// A line that declares, defines or calls a function.
pub struct Function<'a> {
    pub role: Role,
    /// Without its `@`. In an indirect call it is a local value, with its `%`.
    pub name: &'a str,
    pub result: &'a str,
    /// Each with its type first.
    pub arguments: Vec<&'a str>,
    prefix: &'a str,
    suffix: &'a str,
}

impl<'a> Function<'a> {
    /// Gives nothing for a variadic function either, since no Fortran procedure is one.
    pub fn parse(line: &'a str) -> Option<Self> {
        let parsed = llvm_text::Function::parse(line).ok()??;
        let is_plain = parsed.call_type.is_none() && !parsed.is_variadic();
        let llvm_text::Function {
            kind: role, prefix, result, name, list: arguments, suffix, ..
        } = parsed;
        let name = name.strip_prefix('@').unwrap_or(name);
        is_plain.then_some(Self { role, name, result, arguments, prefix, suffix })
    }

    pub fn is_indirect(&self) -> bool {
        self.name.starts_with('%')
    }

    pub fn types(&self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.arguments.iter().map(|argument| leading_type(argument))
    }

    fn written(&self, name: &str, arguments: &[&str], attributes: &str) -> String {
        let (Self { prefix, suffix, .. }, sigil) =
            (self, if self.is_indirect() { "" } else { "@" });
        format!("{prefix} {sigil}{name}({}){attributes}{suffix}", arguments.join(", "))
    }

    /// The line with another function in place of this one.
    pub fn renamed(&self, name: &str) -> String {
        self.written(name, &self.arguments, "")
    }

    /// The line with other arguments, and with `attributes` after them.
    pub fn rewritten(&self, arguments: &[impl AsRef<str>], attributes: &str) -> String {
        self.written(self.name, &Vec::from_iter(arguments.iter().map(AsRef::as_ref)), attributes)
    }
}

/// Refuses a module that defines or calls anything in a way that [`Function`] cannot read, or that
/// uses what belongs to flang's target.
pub fn recognise(lines: &[String]) -> Result<(), Refusal> {
    let outside = regex!(r"^($|[;@$%!}]|[\w.]+:|target |source_filename |attributes )");
    let transfer = regex!(r"^  (%\S+ = )?(\w+ )?(call|invoke|callbr|va_arg) ");
    let special = regex!(r"^  (%\S+ = )?(\w+ call|invoke) ");
    // It traps whatever its arguments.
    let trap = regex!(r"^  (%\S+ = )?call [^@(]* (null|undef|poison)\(");
    // The one variadic function that flang calls. The driver's repairs see to it.
    let fork = regex!(r"^(declare|  call) [^@]*@__kmpc_fork_(call|teams)\(");
    let foreign = regex!(r"^llvm\.(x86|riscv)\.");
    let is_known = |line: &&String| match Function::parse(line) {
        Some(function) => !foreign.is_match(function.name) && !special.is_match(line),
        None if fork.is_match(line) => true,
        None if line.starts_with(' ') => !transfer.is_match(line) || trap.is_match(line),
        None => outside.is_match(line),
    };
    lines
        .iter()
        .find(|line| !is_known(line))
        .map_or(Ok(()), |line| Err(Refusal::unrecognised(line)))
}

/// The name by which a Fortran programmer knows a symbol.
pub fn source_name(symbol: &str) -> &str {
    match symbol.strip_prefix("_Q") {
        // Scopes and the name itself each follow a capital letter.
        Some(scoped) => {
            scoped.rsplit(|letter: char| letter.is_ascii_uppercase()).next().unwrap_or(scoped)
        }
        None => symbol.strip_suffix('_').unwrap_or(symbol),
    }
}

/// The file and line of an instruction.
pub fn source_place(lines: &[String], instruction: &str) -> Option<(String, u32)> {
    let node = |number: &str| {
        let start = format!("!{number} = ");
        lines.iter().rev().find(|line| line.starts_with(&start))
    };
    let location = node(&regex!(r"!dbg !(\d+)").captures(instruction)?[1])?;
    let place = regex!(r"line: (\d+).*scope: !(\d+)").captures(location)?;
    let file = node(&regex!(r"file: !(\d+)").captures(node(&place[2])?)?[1])?;
    let name = regex!(r#"filename: "([^"]*)""#).captures(file)?;
    let name = unescape(name.get(1)?.as_str());
    Some((name, place[1].parse().ok()?))
}

/// LLVM writes each byte that is not printable ASCII as a backslash and two hexadecimal digits,
/// and a backslash as two.
pub fn unescape(text: &str) -> String {
    let text = text.replace(r"\\", r"\5C");
    let mut pieces = text.split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16));
        bytes.extend(rest.bytes());
    }
    String::from_utf8_lossy(&bytes).into()
}
