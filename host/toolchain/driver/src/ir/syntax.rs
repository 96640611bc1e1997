//! As much of LLVM's text as its rewriters share: the lines that declare, define or call a function.

use anyhow::{Context, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Declaration,
    Definition,
    Call,
}

pub struct Function<'a> {
    pub kind: Kind,
    /// The line up to and with the result's type.
    pub prefix: &'a str,
    pub result: &'a str,
    /// The parameters' types, which only a variadic call spells out.
    pub call_type: Option<Vec<&'a str>>,
    /// With its `@` or `%`.
    pub name: &'a str,
    /// The parameters or the arguments, each with its type first.
    pub list: Vec<&'a str>,
    pub suffix: &'a str,
}

/// The length of the text before the first byte that `ends` it, outside quotes and brackets.
pub fn length_to(text: &str, ends: impl Fn(u8) -> bool) -> usize {
    let (mut depth, mut quoted) = (0, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            _ if depth == 0 && ends(byte) => return index,
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// The type with which a parameter or an argument begins, or any other word.
pub fn leading_type(text: &str) -> &str {
    &text[..length_to(text, |byte| byte == b' ')]
}

/// How WebAssembly passes a type.
pub fn register(ty: &str) -> &str {
    match ty {
        "i1" | "i8" | "i16" => "i32",
        "ptr" => "i64",
        _ => ty,
    }
}

/// The globals that a line names other than as its function, if their names need no quotes.
pub fn addresses(line: &str) -> impl Iterator<Item = &str> {
    let is_letter = |letter: char| letter.is_ascii_alphanumeric() || "_.$".contains(letter);
    line.match_indices('@').filter_map(move |(start, _)| {
        let after = line[start + 1..].trim_start_matches(is_letter);
        (!after.starts_with('(')).then(|| &line[start..line.len() - after.len()])
    })
}

/// Splits the list in parentheses that begins `text`, and returns what follows it too.
fn split_list(text: &str) -> Option<(Vec<&str>, &str)> {
    let (mut items, mut rest) = (Vec::new(), text.strip_prefix('(')?);
    loop {
        let (item, after) = rest.split_at(length_to(rest, |byte| byte == b',' || byte == b')'));
        items.extend(Some(item).filter(|item| !item.is_empty()));
        match after.strip_prefix(", ") {
            Some(more) => rest = more,
            None => return Some((items, after.strip_prefix(')')?)),
        }
    }
}

/// What kind of line this is, and its text after the word that says so.
fn classify(line: &str) -> Option<(Kind, &str)> {
    let Some(mut rest) = line.strip_prefix("  ") else {
        let declaration = line.strip_prefix("declare ").map(|rest| (Kind::Declaration, rest));
        return declaration.or_else(|| Some((Kind::Definition, line.strip_prefix("define ")?)));
    };
    if rest.starts_with('%') {
        rest = rest[leading_type(rest).len()..].strip_prefix(" = ")?;
    }
    let words = ["call ", "tail call ", "musttail call ", "notail call ", "invoke "];
    words.iter().find_map(|word| rest.strip_prefix(word)).map(|rest| (Kind::Call, rest))
}

impl<'a> Function<'a> {
    /// Returns nothing for any other line, and for a call of inline assembly or of a constant.
    pub fn parse(line: &'a str) -> Result<Option<Self>> {
        let Some((kind, mut rest)) = classify(line) else { return Ok(None) };
        let (mut result, mut prefix, mut call_type) = ("", "", None);
        loop {
            let word = leading_type(rest);
            let name = &word[..length_to(word, |byte| byte == b'(')];
            if name.len() < word.len() && name.starts_with(['@', '%']) {
                let (list, suffix) = split_list(&rest[name.len()..]).context("its list is odd")?;
                return Ok(Some(Self { kind, prefix, result, call_type, name, list, suffix }));
            }
            if ["asm", "null", "poison", "undef", "inttoptr", "getelementptr"].contains(&name) {
                return Ok(None);
            }
            if name.is_empty() {
                call_type = split_list(word).map(|(types, _)| types);
            } else {
                (result, prefix) = (word, &line[..line.len() - rest.len() + word.len()]);
            }
            rest = rest[word.len()..].strip_prefix(' ').context("it names no function")?;
        }
    }

    fn declared(&self) -> &[&'a str] {
        self.call_type.as_ref().unwrap_or(&self.list)
    }

    pub fn is_variadic(&self) -> bool {
        self.declared().last() == Some(&"...")
    }

    /// The types of the parameters before any `...`.
    pub fn fixed_types(&self) -> impl Iterator<Item = &'a str> {
        self.declared().iter().map(|&item| leading_type(item)).filter(|&ty| ty != "...")
    }

    /// The line with these parts in place of its own.
    pub fn written(&self, name: &str, call_type: Option<&[&str]>, list: &[&str]) -> String {
        let call_type =
            call_type.map(|types| format!("({}) ", types.join(", "))).unwrap_or_default();
        format!("{} {call_type}{name}({}){}", self.prefix, list.join(", "), self.suffix)
    }
}
