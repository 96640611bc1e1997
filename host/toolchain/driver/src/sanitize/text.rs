//! A module in LLVM's text, as functions, blocks and instructions that can be changed.

use std::collections::HashMap;
use std::fmt;
use std::ops::RangeInclusive;

use crate::ir::syntax::{Function, leading_type, length_to};

#[derive(Default)]
pub struct Module {
    /// Every line outside a function's definition.
    pub head: Vec<String>,
    pub bodies: Vec<Body>,
}

/// A function's definition.
pub struct Body {
    pub header: String,
    pub blocks: Vec<Block>,
}

pub struct Block {
    /// Without its `%`.
    pub label: String,
    /// Each is indented, and may have several lines.
    pub instructions: Vec<String>,
}

impl Module {
    pub fn parse(ir: &str) -> Self {
        let (mut module, mut lines) = (Self::default(), ir.lines());
        while let Some(line) = lines.next() {
            match line.starts_with("define ") {
                true => module.bodies.push(Body::parse(line, &mut lines)),
                false => module.head.push(line.to_owned()),
            }
        }
        module
    }
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.head.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        for Body { header, blocks } in &self.bodies {
            writeln!(out, "{header}")?;
            for Block { label, instructions } in blocks {
                writeln!(out, "{label}:")?;
                instructions.iter().try_for_each(|line| writeln!(out, "{line}"))?;
            }
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}

impl Body {
    fn parse<'a>(header: &str, lines: &mut impl Iterator<Item = &'a str>) -> Self {
        let mut body = Self { header: header.to_owned(), blocks: Vec::new() };
        for line in lines.take_while(|&line| line != "}").filter(|line| !line.is_empty()) {
            if !line.starts_with(' ') {
                let label = line[..length_to(line, |byte| byte == b':')].to_owned();
                body.blocks.push(Block { label, instructions: Vec::new() });
                continue;
            }
            if body.blocks.is_empty() {
                // A first block without a label has the number after those of the parameters.
                let is_numbered = |it: &&str| it.rsplit('%').next().is_some_and(is_number);
                let parameters = body.function().map(|it| it.list).unwrap_or_default();
                let label = parameters.into_iter().filter(is_numbered).count().to_string();
                body.blocks.push(Block { label, instructions: Vec::new() });
            }
            let last = body.blocks.len() - 1;
            let instructions = &mut body.blocks[last].instructions;
            let continues = line.starts_with("  ]") || line.starts_with("   ") && !is_record(line);
            match instructions.last_mut().filter(|_| continues) {
                Some(instruction) => instruction.extend(["\n", line]),
                None => instructions.push(line.to_owned()),
            }
        }
        body
    }

    pub fn function(&self) -> Option<Function<'_>> {
        Function::parse(&self.header).ok().flatten()
    }

    pub fn instructions(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().flat_map(|block| &block.instructions).map(String::as_str)
    }

    fn successors(&self) -> Vec<Vec<usize>> {
        let labels = self.blocks.iter().map(|block| block.label.as_str());
        let indices: HashMap<_, _> = labels.zip(0..).collect();
        let of = |block: &Block| {
            let targets = block.terminator().split("label %").skip(1);
            targets.filter_map(|rest| indices.get(name_at(rest)).copied()).collect()
        };
        self.blocks.iter().map(of).collect()
    }

    /// The blocks from the target of a backward branch to the last such branch. Compilers keep the
    /// blocks of a loop together, nearly always.
    pub fn loops(&self) -> Vec<RangeInclusive<usize>> {
        let mut ends = vec![None; self.blocks.len()];
        for (index, targets) in self.successors().into_iter().enumerate() {
            targets.into_iter().filter(|&it| it <= index).for_each(|it| ends[it] = Some(index));
        }
        ends.into_iter().enumerate().filter_map(|(start, end)| Some(start..=end?)).collect()
    }

    /// For each block, what must follow a call in it. In a handler or a cleanup, LLVM replaces a call
    /// that does not name it by a trap.
    pub fn bundles(&self) -> Vec<String> {
        let successors = self.successors();
        let pads = self.instructions().filter_map(|line| {
            let (register, text) = split(line);
            let rest = ["catchpad", "cleanuppad", "catchswitch"]
                .iter()
                .find_map(|word| text.strip_prefix(word)?.strip_prefix(" within "))?;
            Some((register?, leading_type(rest)))
        });
        let parents: HashMap<&str, &str> = pads.collect();
        let (mut pads, mut open) = (vec![None; self.blocks.len()], vec![(0, "none")]);
        while let Some((index, inherited)) = open.pop() {
            if pads[index].is_some() {
                continue;
            }
            let block = &self.blocks[index];
            let mut registers = block.instructions.iter().filter_map(|line| split(line).0);
            let pad = registers.find(|it| parents.contains_key(it)).unwrap_or(inherited);
            pads[index] = Some(pad);
            let outer = |pad| parents.get(pad).copied().unwrap_or("none");
            let leaves = block.terminator().starts_with("  catchret ");
            let next = if leaves { outer(outer(pad)) } else { pad };
            open.extend(successors[index].iter().map(|&successor| (successor, next)));
        }
        let bundle = |pad| match pad {
            None | Some("none") => String::new(),
            Some(pad) => format!(" [ \"funclet\"(token {pad}) ]"),
        };
        pads.into_iter().map(bundle).collect()
    }
}

impl Block {
    fn terminator(&self) -> &str {
        self.instructions.last().map_or("", String::as_str)
    }
}

/// What an instruction does, as far as memory is concerned. Operands are without their types.
pub enum Operation<'a> {
    /// `count` has its type.
    Allocate {
        ty: &'a str,
        count: &'a str,
        alignment: u64,
    },
    Load {
        ty: &'a str,
        pointer: &'a str,
        is_volatile: bool,
    },
    Store {
        ty: &'a str,
        stored: &'a str,
        pointer: &'a str,
        is_volatile: bool,
    },
    Offset {
        ty: &'a str,
        base: &'a str,
        indices: Vec<&'a str>,
    },
    Call(Function<'a>),
    /// Says that a variable of the source is at `pointer`. The last two are metadata.
    Declare {
        pointer: &'a str,
        variable: &'a str,
        location: &'a str,
    },
    Return(&'a str),
    Other,
}

/// The symbol and the escaped text of the constant string that a line defines.
pub fn constant_string(line: &str) -> Option<(&str, &str)> {
    let (definition, text) = line.split_once(" x i8] c\"")?;
    let is_string = definition.contains(" constant [") && !definition.contains('{');
    Some((leading_type(line), text.split('"').next()?)).filter(|_| is_string)
}

/// The register that an instruction defines, and the rest of it.
pub fn split(line: &str) -> (Option<&str>, &str) {
    let text = line.trim_start();
    let register = leading_type(text);
    match text[register.len()..].strip_prefix(" = ") {
        Some(rest) if register.starts_with('%') => (Some(register), rest),
        _ => (None, text),
    }
}

impl<'a> Operation<'a> {
    pub fn of(line: &'a str) -> Self {
        match Function::parse(line) {
            Ok(Some(function)) => Self::Call(function),
            _ => Self::read(split(line).1).unwrap_or(Self::Other),
        }
    }

    /// Also reads a constant expression.
    pub fn read(text: &'a str) -> Option<Self> {
        if let Some(list) = text.strip_prefix("#dbg_declare(") {
            let [pointer, variable, "!DIExpression()", location] = operands(list)[..] else {
                return None;
            };
            return Some(Self::Declare { pointer: value(pointer), variable, location });
        }
        let (opcode, mut rest) = text.split_once(' ')?;
        let mut is_volatile = false;
        while let Some((
            word @ ("atomic" | "volatile" | "weak" | "inbounds" | "nuw" | "nusw"),
            after,
        )) = rest.split_once(' ')
        {
            (is_volatile, rest) = (is_volatile || ["atomic", "volatile"].contains(&word), after);
        }
        let list = || operands(rest.strip_prefix('(').unwrap_or(rest));
        Some(match opcode {
            "alloca" => {
                let list = list();
                let count = list.get(1).filter(|it| it.starts_with('i')).unwrap_or(&"i64 1");
                let alignment = list.iter().find_map(|it| it.strip_prefix("align ")?.parse().ok());
                Self::Allocate { ty: list.first()?, count, alignment: alignment.unwrap_or(16) }
            }
            "load" => {
                let list = list();
                Self::Load { ty: list.first()?, pointer: value(list.get(1)?), is_volatile }
            }
            "store" => {
                let [stored, pointer, ..] = list()[..] else { return None };
                let (ty, pointer) = (leading_type(stored), value(pointer));
                Self::Store { ty, stored: value(stored), pointer, is_volatile }
            }
            "atomicrmw" | "cmpxchg" => {
                let list = list();
                let (pointer, stored) = match opcode {
                    // After the name of its operation.
                    "atomicrmw" => (list.first()?.split_once(' ')?.1, list.get(1)?),
                    _ => (*list.first()?, list.get(2)?),
                };
                let (ty, pointer) = (leading_type(stored), value(pointer));
                Self::Store { ty, stored: value(stored), pointer, is_volatile: true }
            }
            "getelementptr" => {
                let [ty, base, ref indices @ ..] = list()[..] else { return None };
                let indices = indices.iter().filter(|it| !it.starts_with('!')).map(|it| value(it));
                Self::Offset { ty, base: value(base), indices: indices.collect() }
            }
            "ret" => Self::Return(value(list().first()?)),
            _ => return None,
        })
    }
}

/// The items of a list, which ends with the text or at a closing bracket.
pub fn operands(mut text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    loop {
        let (item, rest) = text.split_at(length_to(text, |byte| b",)}]".contains(&byte)));
        items.extend(Some(item.trim()).filter(|item| !item.is_empty()));
        match rest.strip_prefix(',') {
            Some(rest) => text = rest,
            None => return items,
        }
    }
}

/// What a constant expression can begin with.
const EXPRESSIONS: [&str; 8] =
    ["getelementptr", "inttoptr", "ptrtoint", "bitcast", "add", "sub", "xor", "trunc"];

/// An operand without its type and attributes.
pub fn value(operand: &str) -> &str {
    let mut rest = operand;
    loop {
        let word = leading_type(rest);
        match rest[word.len()..].strip_prefix(' ') {
            Some(_) if EXPRESSIONS.contains(&word) => {
                // An atomic access has its ordering after the expression.
                let list = rest.find(" (").map_or(0, |space| space + 1);
                return &rest[..list + leading_type(&rest[list..]).len()];
            }
            Some(_) if rest.len() < operand.len() && word.starts_with(['%', '@']) => return word,
            Some(after) => rest = after,
            None => return word,
        }
    }
}

/// The name with which `text` begins.
fn name_at(text: &str) -> &str {
    &text[..length_to(text, |byte| b" ,)]}\n".contains(&byte))]
}

/// The registers that an instruction uses.
pub fn registers(line: &str) -> impl Iterator<Item = &str> {
    let text = split(line).1;
    text.match_indices('%').map(|(start, _)| name_at(&text[start..]))
}

/// The metadata of one kind that a line has, such as `!12` for `dbg`.
pub fn attachment<'a>(line: &'a str, kind: &str) -> Option<&'a str> {
    let mut starts = line.match_indices(" !").map(|(start, _)| &line[start + 2..]);
    starts.find_map(|rest| rest.strip_prefix(kind)?.strip_prefix(' ')).map(name_at)
}

/// Whether a line is for debuggers, and no instruction.
pub fn is_record(line: &str) -> bool {
    line.starts_with("    #dbg_")
}

pub fn is_number(text: &str) -> bool {
    text.parse::<i64>().is_ok()
}
