//! Checks on what flang cuts to 32 bits: bounds, strides and the lengths of loops, all of which it
//! holds in its `index` type. A constant that does not fit is refused, and any other value is
//! checked when the program runs.

use std::collections::HashMap;

/// Ends the program unless its 64-bit argument fits in 32. Each module defines it, so that LLVM
/// can drop the checks that cannot fail.
pub(crate) const CHECK: &str = "wasmpi.check.bound";
/// The runtime's function that reports such a value.
const REPORT: &str = "_FortranAReportWideBound";
/// No runtime has this entry, so a call of it is refused with its line.
const REFUSED: &str = "_FortranAWideConstant";

/// The LLVM IR that takes the place of `CHECK`'s declaration.
pub(crate) fn check_definition() -> String {
    format!(
        "declare void @{REPORT}(i64) cold noreturn nounwind
define internal void @{CHECK}(i64 %wide) alwaysinline {{
  %narrow = trunc i64 %wide to i32
  %again = sext i32 %narrow to i64
  %fits = icmp eq i64 %wide, %again
  br i1 %fits, label %good, label %bad
bad:
  call void @{REPORT}(i64 %wide)
  unreachable
good:
  ret void
}}"
    )
}

/// A line of flang's IR, in MLIR's generic syntax.
#[derive(Clone)]
struct Operation<'a> {
    name: &'a str,
    operands: Vec<&'a str>,
    /// All that follows the operands.
    rest: &'a str,
}

impl<'a> Operation<'a> {
    /// Also returns the name of its result.
    fn parse(line: &'a str) -> Option<(&'a str, Self)> {
        let (_, [result, name, operands, rest]) =
            regex!(r#"^\s*((?:%\w+)?)[:\d]*(?: = )?"([\w.]+)"\(([^)]*)\)(.*)"#)
                .captures(line)?
                .extract();
        Some((result, Self { name, operands: operands.split(", ").collect(), rest }))
    }

    /// The type that a conversion converts from.
    fn source_type(&self) -> Option<&'a str> {
        let types = self.rest.strip_prefix(" : (").filter(|_| self.name == "fir.convert")?;
        types.split(')').next()
    }

    fn constant(&self) -> Option<i128> {
        let value = self.rest.strip_prefix(" <{value = ").filter(|_| self.name == "arith.constant");
        value?.split(' ').next()?.parse().ok()
    }

    fn gives_index(&self) -> bool {
        regex!(r"-> index( loc\(.*)?$").is_match(self.rest)
    }
}

/// Writes a module out again, with its checks.
#[derive(Default)]
struct Checker<'a> {
    /// Generic syntax numbers the values of a whole module apart.
    definitions: HashMap<&'a str, Operation<'a>>,
    output: String,
    /// The ` loc(…)` of the operations that are being added.
    place: &'a str,
    added: usize,
}

impl<'a> Checker<'a> {
    fn constant(&self, value: &str) -> Option<i128> {
        let operation = self.definitions.get(value)?;
        match operation.source_type() {
            Some("index" | "i8" | "i16" | "i32" | "i64") => self.constant(operation.operands[0]),
            _ => operation.constant(),
        }
    }

    /// Whether a value was widened from 32 bits or fewer, as flang widens every default integer.
    fn is_widened(&self, value: &str) -> bool {
        let source = self.definitions.get(value).and_then(Operation::source_type);
        matches!(source, Some("index" | "i8" | "i16" | "i32"))
    }

    /// Adds an operation that gives an `i64`, and returns the name of that.
    fn compute(&mut self, operation: &str, operands: &[&str], types: &str) -> String {
        self.added += 1;
        let (result, operands) = (format!("%wide{}", self.added), operands.join(", "));
        let place = self.place;
        self.output +=
            &format!("{result} = \"{operation}\"({operands}) : ({types}) -> i64{place}\n");
        result
    }

    fn call(&mut self, function: &str, value: &str) {
        let place = self.place;
        self.output +=
            &format!("\"fir.call\"({value}) <{{callee = @{function}}}> : (i64) -> (){place}\n");
    }

    /// Checks an `i64` that is about to become an `index`.
    fn check_value(&mut self, value: &str) {
        match self.constant(value) {
            Some(constant) if i32::try_from(constant).is_err() => self.call(REFUSED, value),
            None if !self.is_widened(value) => self.call(CHECK, value),
            _ => {}
        }
    }

    /// Checks the `last - first + step` from which flang counts the steps of a loop or a section.
    fn check_range(&mut self, range @ [first, last, step]: [&str; 3], kind: &str) {
        let harmless = match [first, last, step].map(|value| self.constant(value)) {
            [Some(first), Some(last), Some(step)] => i32::try_from(last - first + step).is_ok(),
            [Some(1), _, Some(1)] => true,
            _ => false,
        };
        if !harmless {
            let [first, last, step] = range.map(|it| self.compute("fir.convert", &[it], kind));
            let distance = self.compute("arith.subi", &[&last, &first], "i64, i64");
            let reach = self.compute("arith.addi", &[&distance, &step], "i64, i64");
            self.call(CHECK, &reach);
        }
    }

    /// The range of a section with a variable stride, from the division that counts its elements.
    fn strided_range(&self, division: &Operation<'a>) -> Option<[&'a str; 3]> {
        let operands_of = |value, name| {
            self.definitions.get(value).filter(|it| it.name == name).map(|it| &it.operands)
        };
        let step = *division.operands.get(1).filter(|step| self.constant(step).is_none())?;
        let sum = operands_of(division.operands[0], "arith.addi").filter(|sum| sum[1] == step)?;
        let difference = operands_of(sum[0], "arith.subi")?;
        Some([difference[1], difference[0], step])
    }

    /// `lines` follow `hlfir.forall`. It has a region for its first value, its last and its step,
    /// each of which yields a value from outside unless this FORALL lies in another.
    fn check_forall(&mut self, lines: &[&'a str]) {
        let head = lines.iter().take_while(|line| !line.trim_start().starts_with('^'));
        let head = Vec::from_iter(head.copied()).join("\n");
        let yielded = regex!(r#""hlfir\.yield"\((%\w+)\) \(\{\n\s*\}\) : \((\w+)\)"#);
        let bounds = yielded.captures_iter(&head).map(|found| found.extract::<2>().1);
        let outer = |[value, _]: &[&str; 2]| self.definitions.contains_key(value);
        let bounds: Vec<_> = bounds.take_while(outer).collect();
        bounds.iter().filter(|it| it[1] == "i64").for_each(|it| self.check_value(it[0]));
        if let [[first, kind], [last, _], [step, _]] = bounds[..] {
            self.check_range([first, last, step], kind);
        }
    }

    /// Adds what must come before the operation that `lines` begin with.
    fn check_before(&mut self, operation: &Operation<'a>, lines: &[&'a str]) {
        let narrows = operation.gives_index();
        match (operation.name, &operation.operands[..]) {
            ("fir.convert", [value]) if narrows && operation.source_type() == Some("i64") => {
                self.check_value(value);
            }
            ("arith.divsi", _) if narrows => {
                self.strided_range(operation).inspect(|&range| self.check_range(range, "index"));
            }
            ("fir.do_loop", &[first, last, step, ..]) => {
                self.check_range([first, last, step], "index");
            }
            ("fir.do_concurrent", _) => {
                let mut inner = lines.iter().filter_map(|line| Some(Operation::parse(line)?.1));
                let Some(inner) = inner.find(|it| it.name == "fir.do_concurrent.loop") else {
                    return;
                };
                let sizes = regex!(r"operandSegmentSizes = array<i32: (\d+)").captures(inner.rest);
                let axes = sizes.and_then(|sizes| sizes[1].parse().ok()).unwrap_or(0);
                for axis in 0..axes {
                    let range = [0, 1, 2].map(|part| inner.operands[part * axes + axis]);
                    self.check_range(range, "index");
                }
            }
            ("hlfir.forall", _) => self.check_forall(&lines[1..]),
            _ => {}
        }
    }
}

/// The ` loc(…)` of the operation that `lines` begin with. It follows the operation's regions.
fn place_of<'a>(lines: &[&'a str]) -> &'a str {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let is_last =
        |line: &&&str| indentation(line) == indentation(lines[0]) && !line.ends_with(['{', ':']);
    let last = lines.iter().find(is_last).unwrap_or(&"");
    last.rfind(" loc(").map_or("", |start| &last[start..])
}

/// Returns flang's IR with the checks added.
pub fn check(fir: &str) -> String {
    let (lines, mut checker) = (Vec::from_iter(fir.lines()), Checker::default());
    for (index, line) in lines.iter().enumerate() {
        if line.starts_with("})") {
            // The end of the module.
            for function in [CHECK, REFUSED] {
                checker.output +=
                    &format!("func.func private @{function}(i64) attributes {{fir.runtime}}\n");
            }
        }
        let parsed = Operation::parse(line);
        if let Some((_, operation)) = &parsed {
            checker.place = place_of(&lines[index..]);
            checker.check_before(operation, &lines[index..]);
        }
        checker.output.extend([line, "\n"]);
        let Some((result, operation)) = parsed else { continue };
        let too_wide = operation.constant().is_some_and(|value| i32::try_from(value).is_err());
        if too_wide && operation.gives_index() {
            let value = checker.compute("fir.convert", &[result], "index");
            checker.call(REFUSED, &value);
        }
        checker.definitions.insert(result, operation);
    }
    checker.output
}
