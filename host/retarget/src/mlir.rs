//! Reading flang's own IR, in MLIR's generic syntax. It has an operation on each line, and indents
//! the regions that an operation holds.

use std::ops::Range;

/// A line of flang's IR, in MLIR's generic syntax.
#[derive(Clone)]
pub struct Operation<'a> {
    pub name: &'a str,
    pub operands: Vec<&'a str>,
    /// All that follows the operands.
    pub rest: &'a str,
}

impl<'a> Operation<'a> {
    /// Also returns the name of its result.
    pub fn parse(line: &'a str) -> Option<(&'a str, Self)> {
        let (_, [result, name, operands, rest]) =
            regex!(r#"^\s*((?:%\w+)?)[:\d]*(?: = )?"([\w.]+)"\(([^)]*)\)(.*)"#)
                .captures(line)?
                .extract();
        Some((result, Self { name, operands: operands.split(", ").collect(), rest }))
    }

    /// The type that a conversion converts from.
    pub fn source_type(&self) -> Option<&'a str> {
        (self.name == "fir.convert").then(|| self.operand_type(0))?
    }

    pub fn operand_type(&self, index: usize) -> Option<&'a str> {
        let mut depth = 0;
        let separates = |character| {
            depth += i32::from(character == '<') - i32::from(character == '>');
            depth == 0 && matches!(character, ',' | ')')
        };
        self.rest.split_once(" : (")?.1.split(separates).nth(index).map(str::trim)
    }

    pub fn constant(&self) -> Option<i128> {
        let value = self.rest.strip_prefix(" <{value = ").filter(|_| self.name == "arith.constant");
        value?.split(' ').next()?.parse().ok()
    }

    pub fn gives_index(&self) -> bool {
        regex!(r"-> index( loc\(.*)?$").is_match(self.rest)
    }
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The line on which the operation that begins on line `start` ends, after its regions.
pub fn last_line(lines: &[&str], start: usize) -> usize {
    let closes = |&line: &usize| {
        indentation(lines[line]) == indentation(lines[start]) && !lines[line].ends_with(['{', ':'])
    };
    (start..lines.len()).find(closes).unwrap_or(start)
}

/// The ` loc(…)` of the operation that begins on line `start`.
pub fn place_of<'a>(lines: &[&'a str], start: usize) -> &'a str {
    let last = lines[last_line(lines, start)];
    last.rfind(" loc(").map_or("", |start| &last[start..])
}

/// A region that computes a scalar.
#[derive(Clone)]
pub struct Yield<'a> {
    pub value: &'a str,
    pub kind: &'a str,
    /// The lines before `hlfir.yield`.
    pub evaluation: Range<usize>,
    /// The lines that free what the evaluation allocated.
    pub cleanup: Range<usize>,
}

/// The first value, the last value and, if it has one, the step of the `hlfir.forall` that begins
/// on line `start`.
pub fn forall_bounds<'a>(lines: &[&'a str], start: usize) -> Vec<Yield<'a>> {
    let (mut bounds, mut region, mut line) = (Vec::new(), start + 1, start + 1);
    // Only the body has an argument, and so a label.
    while lines.get(line).is_some_and(|line| !line.trim_start().starts_with('^')) {
        let Some((_, operation)) = Operation::parse(lines[line]) else {
            line += 1;
            region = line;
            continue;
        };
        let last = last_line(lines, line);
        if operation.name == "hlfir.yield"
            && let Some(kind) = regex!(r" : \((\w+)\)").captures(lines[last])
        {
            let (value, [kind]) = (operation.operands[0], kind.extract().1);
            // A cleanup ends in `fir.end`.
            bounds.push(Yield {
                value,
                kind,
                evaluation: region..line,
                cleanup: line + 1..last - 1,
            });
        }
        line = last + 1;
    }
    bounds
}
