//! Finds where a whole program's kinds agree on wasm32 but not on wasm64.
//!
//! Each argument is followed through the procedures that only hand it on, to those that use it. So a
//! wrapper of MPI may declare its buffer as it likes, and kinds that disagree on both targets are
//! left to mean what they do on x86-64.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use regex::Captures;

use crate::syntax::source_name;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mismatch {
    /// A file and a line, with a colon between them.
    pub place: String,
    pub message: String,
    /// The low half of a scalar is read, which is right while its value fits.
    pub is_harmless: bool,
}

#[derive(Debug, Default)]
pub struct Verdict {
    pub mismatches: BTreeSet<Mismatch>,
    /// The checks of the dummy buffers that are given INTEGER(8)s, and of those that are given default
    /// INTEGERs.
    wide_buffers: BTreeSet<i32>,
    narrow_buffers: BTreeSet<i32>,
    /// Those of the second kind whose datatype only the run knows.
    open_buffers: BTreeSet<i32>,
}

impl Verdict {
    /// Whether the program would run right only on wasm32.
    pub fn needs_wasm32(&self) -> bool {
        self.mismatches.iter().any(|mismatch| !mismatch.is_harmless)
    }

    /// The LLVM IR that tells the bindings which buffers not to judge by their declarations, and of
    /// which they cannot know what they hold.
    pub fn definition(&self) -> Option<String> {
        let wide = self.wide_buffers.iter().filter(|&&check| check > 0);
        let narrow = self.narrow_buffers.difference(&self.wide_buffers).filter(|&&check| check < 0);
        let doubtful = self.open_buffers.intersection(&self.wide_buffers).filter(|&&it| it != 0);
        let list = |name: &str, checks: Vec<&i32>| {
            let items = String::from_iter(checks.iter().map(|check| format!("i32 {check}, ")));
            let list = format!("[{} x i32] [{items}i32 0]", checks.len() + 1);
            (!checks.is_empty()).then(|| format!("@wasmpi_{name}_buffers = constant {list}"))
        };
        let lists = [
            list("misdeclared", wide.chain(narrow).collect()),
            list("doubtful", doubtful.collect()),
        ];
        lists.into_iter().flatten().reduce(|first, second| format!("{first}\n{second}"))
    }
}

/// A value of a summary, and the place of the call that first passed it.
type Passed<'a> = (&'a str, &'a str);

#[derive(Default)]
struct Program<'a> {
    /// Whether each name that modules export has the same width on both targets.
    is_fixed: HashMap<&'a str, bool>,
    /// The procedures that each variable may hold.
    targets: BTreeMap<&'a str, BTreeSet<&'a str>>,
    entered: HashSet<(&'a str, Vec<&'a str>)>,
    pending: Vec<(&'a str, Vec<Passed<'a>>)>,
    verdict: Verdict,
}

fn described(shape: &str) -> &'static str {
    match shape {
        "i32" | "aint" | "basic" => "a default INTEGER",
        _ if shape.starts_with('<') => "an INTEGER of an address's kind",
        _ if shape.contains('<') => "a derived type with an address",
        _ => "a derived type with a default INTEGER",
    }
}

impl<'a> Program<'a> {
    /// A shape where an address is of type `address`.
    fn on_target(&self, shape: &str, address: &'static str) -> String {
        let width = |name: &Captures| {
            if self.is_fixed.get(&name[1]) == Some(&true) { "i64" } else { address }
        };
        regex!("<([^>]*)>").replace_all(shape, width).replace("aint", "i32").replace("basic", "i32")
    }

    /// Whether two shapes `agree` on wasm32 alone.
    fn conflict(&self, shapes: [&str; 2], agree: fn(&str, &str) -> bool) -> bool {
        let agree_with = |address| {
            agree(&self.on_target(shapes[0], address), &self.on_target(shapes[1], address))
        };
        shapes.iter().any(|shape| shape.contains('<')) && agree_with("i32") && !agree_with("i64")
    }

    fn report(&mut self, place: &str, message: String, is_harmless: bool) {
        self.verdict.mismatches.insert(Mismatch { place: place.into(), message, is_harmless });
    }

    /// The procedures for which a value may stand.
    fn callees(&self, value: &'a str) -> Vec<&'a str> {
        let held = self.targets.get(value).into_iter().flatten().copied();
        held.chain(value.strip_prefix('@')).collect()
    }

    /// Follows one fact of a procedure that was given these arguments.
    fn follow(&mut self, procedure: &str, fact: &[&'a str], given: &[Passed<'a>]) -> Option<()> {
        let argument = |position: &str| given.get(position.parse::<usize>().ok()?).copied();
        let passed = |value: &'a str, place| match value.strip_prefix('%') {
            Some(position) => argument(position).unwrap_or(("?", place)),
            None => (value, place),
        };
        match *fact {
            [verb @ ("reads" | "writes"), position, declared, name, there] => {
                let (shape, place) = argument(position)?;
                if self.conflict([shape, declared], |a, b| a == b) {
                    let (procedure, [given, wanted]) =
                        (source_name(procedure), [shape, declared].map(described));
                    let message = format!(
                        "{given} is passed for `{name}` of `{procedure}`, which is {wanted} at {there}"
                    );
                    self.report(place, message, verb == "reads" && declared == "i32");
                }
            }
            ["sends", position, datatype, check, there] => {
                let (shape, place) = argument(position)?;
                if shape.contains("i64") || shape.contains('<') {
                    self.verdict.wide_buffers.insert(check.parse().ok()?);
                } else if shape == "i32" && passed(datatype, there).0 == "aint" {
                    self.report(
                        place,
                        format!("default INTEGERs go as MPI_AINT at {there}"),
                        false,
                    );
                } else if shape == "i32" {
                    let check = check.parse().ok()?;
                    self.verdict.narrow_buffers.insert(check);
                    if passed(datatype, there).0 != "basic" {
                        self.verdict.open_buffers.insert(check);
                    }
                }
            }
            ["calls", callee, place, ref values @ ..] => {
                let arguments = Vec::from_iter(values.iter().map(|value| passed(value, place)));
                for callee in self.callees(passed(callee, place).0) {
                    if self.entered.insert((callee, arguments.iter().map(|it| it.0).collect())) {
                        self.pending.push((callee, arguments.clone()));
                    }
                }
            }
            ["points", variable, function] => {
                let functions = self.callees(passed(function, "").0);
                let variable = Some(passed(variable, "").0).filter(|it| it.starts_with('&'))?;
                self.targets.entry(variable).or_default().extend(functions);
            }
            _ => {}
        }
        Some(())
    }

    /// Compares a fact that is not about a call with the earlier ones of its subject.
    fn compare(&mut self, fact: &[&'a str], subjects: &mut HashMap<&'a str, Vec<Passed<'a>>>) {
        match *fact {
            ["halves", place] => {
                self.report(place, "INTEGERs of an address's kind go as MPI_INTEGER".into(), false);
            }
            ["common", block, shape, place] => {
                let others = subjects.entry(block).or_default();
                let overlay = |a: &str, b: &str| a.starts_with(b) || b.starts_with(a);
                if let Some((_, there)) =
                    others.iter().find(|it| self.conflict([shape, it.0], overlay))
                {
                    let name = if block == "__BLNK__" { "" } else { source_name(block) };
                    let message = format!(
                        "COMMON /{name}/ disagrees with {there} on which INTEGERs are addresses"
                    );
                    self.report(place, message, false);
                }
                if others.iter().all(|it| it.0 != shape) {
                    others.push((shape, place));
                }
            }
            [size @ ("narrow" | "wide"), medium, place] => {
                let others = subjects.entry(medium).or_default();
                if let Some(&(_, other)) = others.iter().find(|it| it.0 != size) {
                    let (narrow, wide) =
                        if size == "wide" { (other, place) } else { (place, other) };
                    let message = format!(
                        "default INTEGERs go as MPI_AINT, and may meet true addresses at {wide}"
                    );
                    self.report(narrow, message, false);
                }
                others.push((size, place));
            }
            _ => {}
        }
    }
}

/// Compares the joined summaries of a program's sources.
pub fn compare(summaries: &str) -> Verdict {
    let facts = Vec::from_iter(summaries.lines().map(|line| Vec::from_iter(line.split('\t'))));
    let (mut program, mut current) = (Program::default(), "");
    let mut procedures: BTreeMap<&str, Vec<&[&str]>> = BTreeMap::new();
    for fact in &facts {
        match fact[..] {
            ["procedure", symbol] => current = symbol,
            ["fixed", name] => _ = program.is_fixed.entry(name).or_insert(true),
            ["address", name] => _ = program.is_fixed.insert(name, false),
            _ => procedures.entry(current).or_default().push(fact),
        }
    }
    let mut subjects = HashMap::new();
    facts.iter().for_each(|fact| program.compare(fact, &mut subjects));
    // A call through a variable may come before the fact that gives the variable its procedure.
    let mut known = None;
    while known.replace(program.targets.clone()).as_ref() != Some(&program.targets) {
        program.entered.clear();
        program.pending.extend(procedures.keys().map(|&symbol| (symbol, Vec::new())));
        while let Some((symbol, given)) = program.pending.pop() {
            for fact in procedures.get(symbol).into_iter().flatten() {
                program.follow(symbol, fact, &given);
            }
        }
    }
    program.verdict
}
