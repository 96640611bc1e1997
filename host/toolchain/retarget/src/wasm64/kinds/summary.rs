//! What a source's procedures pass and expect, for a comparison with those of the other sources.
//!
//! The summary is kept in the object, and the linker joins those of a program. Each line is a fact,
//! with tabs between its fields. One that a reader does not know is passed over.
//!
//! | Fact | Meaning |
//! |---|---|
//! | `procedure SYMBOL` | The next three kinds of fact are about this procedure |
//! | `reads` or `writes`, `POSITION SHAPE NAME PLACE` | It uses a dummy argument as it declares it. `reads` is only for a scalar |
//! | `calls VALUE PLACE VALUE…` | It calls a procedure with these arguments |
//! | `sends POSITION VALUE NUMBER PLACE` | A dummy argument is a buffer of MPI, with this datatype. The number is that of its check, or 0 |
//! | `points VALUE VALUE` | A variable is given a procedure, or an operation that calls it |
//! | `common BLOCK SHAPE PLACE` | A declaration of a COMMON block |
//! | `narrow` or `wide`, `MEDIUM PLACE` | Addresses of that size go into or come out of messages, windows, … |
//! | `halves PLACE` | Addresses go as `MPI_INTEGER` |
//! | `fixed` or `address`, `NAME` | The [`Width`] of a name in a module |
//!
//! A value is `%POSITION` for a dummy argument, `@SYMBOL` for a procedure, `&NAME` for a variable
//! that holds one, `aint` for `MPI_AINT`, `basic` for any other predefined datatype, `?`, or the shape
//! of data. A shape is an element's type, such as `i32` or `{f64,3xi32}`. In it, `<>` is an address,
//! and `<NAME>` may be one.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::buffers::{Buffer, MPI_AINT, MPI_INTEGER, PREDEFINED_DATATYPES};
use super::declarations::{Declarations, Width};
use super::types::Data;
use super::values::{Actual, MpiCall, Values, is_view};
use crate::mlir::{self, Operation, Places};
use crate::mpi::{Direction, MpiProcedures, Role};
use crate::syntax::source_name;
use crate::{Libraries, linkage};

/// The custom section.
pub const SECTION: &str = "wasmpi.integer-kinds.1";

/// The operations that take a variable, but look at none of its elements.
const INQUIRIES: [&str; 5] = [
    "fir.is_present",
    "fir.box_dims",
    "fir.box_elesize",
    "fir.is_contiguous_box",
    "hlfir.copy_out",
];

struct Summary<'a> {
    mpi: &'a MpiProcedures,
    declarations: Declarations,
    places: Places<'a>,
    folder: &'a Path,
    values: Values<'a>,
    line: &'a str,
    text: String,
    /// The facts that have been written, without their places.
    known: HashSet<String>,
    /// The members of the current procedure's COMMON blocks, by offset, and a line that has one.
    blocks: BTreeMap<&'a str, (BTreeMap<u64, String>, &'a str)>,
    /// The function that each variable was last made an operation of.
    operations: HashMap<&'a str, String>,
}

impl<'a> Summary<'a> {
    /// Writes a fact unless it is known. `PLACE` among its fields stands for that of `line`.
    fn note(&mut self, fields: &[&str], line: &str) {
        let fact = fields.join("\t");
        let is_local = ["reads", "writes", "sends"].contains(&fields[0]) || fact.contains('%');
        if self.known.insert(format!("{}{fact}", if is_local { self.values.procedure } else { "" }))
        {
            let (file, number) = self.places.find(line).unwrap_or_default();
            let file = Path::new(&file).strip_prefix(self.folder).unwrap_or(Path::new(&file));
            let place =
                format!("\t{}:{number}", file.display().to_string().replace(['\t', '\n'], " "));
            self.text += &(fact.replacen("\tPLACE", &place, 1) + "\n");
        }
    }

    fn shape(&self, data: Data, name: &str) -> String {
        match (data.components(), self.declarations.width(name)) {
            (Some(components), _) => {
                let parts = components.into_iter().map(|(name, data)| self.member(data, name));
                format!("{{{}}}", Vec::from_iter(parts).join(","))
            }
            (None, Width::Address) if data.element == "i64" => "<>".into(),
            (None, Width::Like(name)) if data.element == "i64" => format!("<{name}>"),
            _ if data.element.starts_with("!fir.type") => "?".into(),
            _ => data.element.replace("!fir.", "").replace(['<', '>'], ""),
        }
    }

    /// The shape of a part of a derived type or of a COMMON block.
    fn member(&self, data: Data, name: &str) -> String {
        let count = data.count.filter(|_| data.is_array).map(|count| format!("{count}x"));
        count.unwrap_or_default() + &self.shape(data, name)
    }

    /// The shape of a variable, if it has any INTEGER that could be meant as an address.
    fn integer_shape(&self, value: &'a str, kind: &str) -> Option<String> {
        let shape = self.shape(Data::of(kind), self.values.origin(value).name().unwrap_or("?"));
        regex!("i32|i64|<").is_match(&shape).then_some(shape)
    }

    /// The value for a procedure, or for the variable that holds one.
    fn procedure(&self, value: &'a str) -> String {
        let (origin, values) = (self.values.origin(value), &self.values);
        let symbol = || values.definition(origin.root, "fir.address_of")?.attribute("symbol");
        // An internal procedure gets its host's dummy procedures in a tuple.
        let from_host = || {
            let index = values.definition(origin.root, "fir.coordinate_of")?.operands.get(1)?;
            let host = regex!(r"F([a-z\d_]+)P[a-z\d_]+$").captures(values.procedure);
            let host = host.map_or(source_name(values.procedure), |it| it.extract::<1>().1[0]);
            Some(format!("&{host}.{}", values.definition(index, "arith.constant")?.constant()?))
        };
        let variable = if origin.component.is_some() { origin.name() } else { origin.symbol() };
        (values.dummy(value).map(|position| format!("%{position}")))
            .or_else(|| variable.map(|name| format!("&{name}")))
            .or_else(|| symbol().map(|symbol| format!("@{symbol}")))
            .or_else(from_host)
            .unwrap_or("?".into())
    }

    /// The function of the operation that a variable was last given in this source.
    fn operation(&self, value: &'a str) -> Option<String> {
        self.operations.get(self.values.origin(value).symbol()?).cloned()
    }

    fn value(&self, actual: &Actual<'a>) -> String {
        let (value, kind) = actual.original;
        if kind.contains("boxproc<") && !kind.contains("!fir.type<")
            || self.values.dummy(value).is_some()
        {
            return self.procedure(value);
        }
        let handle = self.values.constant(actual).filter(|it| PREDEFINED_DATATYPES.contains(it));
        let handle = handle.filter(|_| Data::of(kind).integer_kind() == Some(4));
        let datatype = handle.map(|it| if it == MPI_AINT { "aint" } else { "basic" }.into());
        // A VALUE argument is converted where its two sides differ.
        let shape = || self.integer_shape(value, kind).filter(|_| kind.starts_with('!'));
        datatype.or_else(|| self.operation(value)).or_else(shape).unwrap_or("?".into())
    }

    /// Notes that a value, if it refers to a dummy argument, is used as that is declared.
    fn used(&mut self, value: &'a str, is_written: bool) {
        let Some(position) = self.values.dummy(value) else { return };
        let origin = self.values.origin(value);
        let Some((declaration, name)) = origin.declaration.zip(origin.name()) else { return };
        let (kind, line) =
            (declaration.typed_operands().next().unwrap_or_default().1, declaration.rest);
        if let Some(shape) = self.integer_shape(value, kind) {
            let is_simple = !is_written && !Data::of(kind).is_array && !shape.starts_with('{');
            let verb = if is_simple { "reads" } else { "writes" };
            self.note(&[verb, &position.to_string(), &shape, name, "PLACE"], line);
        }
    }

    fn call(&mut self, callee: &str, arguments: &[String]) {
        if callee != "?" && arguments.iter().any(|value| value != "?") {
            let fields =
                ["calls", callee, "PLACE"].into_iter().chain(arguments.iter().map(|it| &**it));
            self.note(&Vec::from_iter(fields), self.line);
        }
    }

    /// Whether a count of `MPI_INTEGER`s allows for two in each address.
    fn is_doubled(&self, call: &MpiCall<'a>, buffer: &Buffer) -> bool {
        let Some(count) = buffer.count.map(|count| &call.actuals[count]) else { return false };
        let exceeds = |(count, elements): (i128, u32)| count > elements.into();
        self.values.expression(count, "arith.muli").is_some()
            || self.values.constant(count).zip(buffer.elements).is_some_and(exceeds)
    }

    fn buffer(&mut self, call: &MpiCall<'a>, buffer: &Buffer, goes_narrow: bool) {
        let (actual, takes) = (&call.actuals[buffer.index], |name| call.procedure.takes(name));
        let (value, kind) = actual.original;
        let shape = buffer.data.and_then(|_| self.integer_shape(value, kind)).unwrap_or_default();
        let is_aint = buffer.constant == Some(MPI_AINT);
        if is_aint || buffer.constant.is_none() && shape.contains('<') {
            let named = ["win", "fh", "position"].into_iter().find(|name| takes(name));
            let is_message = ["tag", "sendtag", "message"].into_iter().any(takes);
            let collective = regex!("^P?MPI_I?|_INIT$").replace_all(&call.name, "");
            let medium = named.unwrap_or(if is_message { "message" } else { &collective });
            self.note(&[if goes_narrow { "narrow" } else { "wide" }, medium, "PLACE"], self.line);
        }
        if buffer.constant == Some(MPI_INTEGER) && shape == "<>" && !self.is_doubled(call, buffer) {
            self.note(&["halves", "PLACE"], self.line);
        }
        if buffer.kind_as_address().is_some() {
            self.used(value, true);
        } else if let Some(position) = self.values.dummy(value) {
            let datatype = self.value(&call.actuals[buffer.datatype]);
            let datatype = if buffer.is_for_root { "?" } else { &datatype };
            let check =
                buffer.check(value, &self.values).map_or(0, |check| check.dummy).to_string();
            self.note(&["sends", &position.to_string(), datatype, &check, "PLACE"], self.line);
        }
        if let Some(op) = call.position("op").filter(|_| !buffer.is_for_root) {
            let op = call.actuals[op].original.0;
            let function = self.operation(op).unwrap_or_else(|| self.procedure(op));
            let operand = match is_aint {
                true => if goes_narrow { "i32" } else { "<>" }.into(),
                false => self.value(actual),
            };
            self.call(&function, &[operand.clone(), operand]);
        }
    }

    fn mpi_call(&mut self, call: &MpiCall<'a>) {
        for (argument, actual) in call.procedure.arguments.iter().zip(&call.actuals) {
            if let Role::Integers { direction, .. } = argument.role {
                self.used(actual.original.0, direction != Direction::In);
            }
        }
        let buffers = Buffer::all(call, &self.values);
        let has = |kind| buffers.iter().any(|buffer| buffer.kind_as_address() == Some(kind));
        buffers.iter().for_each(|buffer| self.buffer(call, buffer, has(4) && !has(8)));

        let base = call.position("base").map(|base| Data::of(call.actuals[base].original.1));
        let exposes =
            call.procedure.takes("win") && (base.is_some() || call.procedure.takes("baseptr"));
        if exposes && base.is_none_or(|base| base.element != "i32") {
            self.note(&["wide", "win", "PLACE"], self.line);
        }
        if call.name.ends_with("MPI_OP_CREATE") {
            let [function, _, op, ..] = &call.actuals[..] else { return };
            let (function, op) = (self.procedure(function.original.0), op.original.0);
            self.note(&["points", &self.procedure(op), &function], self.line);
            let variable = self.values.origin(op).symbol().filter(|_| function.starts_with('@'));
            self.operations.extend(variable.map(|variable| (variable, function)));
        }
    }

    fn common_member(&mut self, declaration: &Operation<'a>) -> Option<()> {
        let block = self.values.definition(declaration.operands.last()?, "fir.address_of")?;
        let block = block.attribute("symbol").filter(|it| !it.starts_with("_Q"))?;
        let offset = declaration.attribute("storage_offset")?.parse().ok()?;
        let data = Data::of(declaration.typed_operands().next()?.1);
        let member = self.member(data, source_name(declaration.attribute("uniq_name")?));
        let (members, _) = self.blocks.entry(block).or_insert((BTreeMap::new(), self.line));
        members.entry(offset).or_insert(member);
        Some(())
    }

    fn end_procedure(&mut self) {
        for (block, (members, line)) in std::mem::take(&mut self.blocks) {
            let shape = Vec::from_iter(members.into_values()).join(",") + ",";
            if regex!("i32|<").is_match(&shape) {
                self.note(&["common", block, &shape, "PLACE"], line);
            }
        }
    }

    fn operation_line(&mut self, operation: &Operation<'a>) {
        let operands = &operation.operands;
        match operation.name {
            "func.func" => {
                self.end_procedure();
                // One that is only declared has no facts.
                let last = self.text.trim_end().rfind('\n').map_or(0, |end| end + 1);
                if self.text[last..].starts_with("procedure\t") {
                    self.text.truncate(last);
                }
                self.text += &format!("procedure\t{}\n", self.values.procedure);
            }
            "fir.call" => {
                match (self.values.mpi_call(operation, self.mpi), self.values.call(operation)) {
                    (Some(call), _) => self.mpi_call(&call),
                    (_, (Some(symbol), _)) if symbol.starts_with("_Fortran") => {
                        operands.iter().for_each(|operand| self.used(operand, true));
                    }
                    (_, (symbol, actuals)) => {
                        let callee = symbol
                            .map_or_else(|| self.procedure(operands[0]), |it| format!("@{it}"));
                        self.call(
                            &callee,
                            &Vec::from_iter(actuals.iter().map(|it| self.value(it))),
                        );
                    }
                }
            }
            "hlfir.declare" => _ = self.common_member(operation),
            // Where any element but the first lies depends on the kind.
            "hlfir.designate" => {
                let constant = |it: &&str| self.values.definition(it, "arith.constant")?.constant();
                if operands.len() == 1 || operands[1..].iter().any(|it| constant(it) != Some(1)) {
                    self.used(operands[0], false);
                }
            }
            "fir.store" if operation.rest.contains(" : (!fir.boxproc") => {
                let [function, variable] = [operands[0], operands[1]].map(|it| self.procedure(it));
                self.note(&["points", &variable, &function], self.line);
            }
            name if is_view(operation) || INQUIRIES.contains(&name) => {}
            name => operands.iter().for_each(|operand| self.used(operand, name != "fir.load")),
        }
    }
}

/// Summarizes flang's own IR for wasm64. `read` gives the text of a source or of an included file.
/// Places are given from `folder`.
pub fn summarize(
    fir: &str,
    libraries: &Libraries,
    folder: &Path,
    read: &dyn Fn(&str) -> Option<String>,
) -> String {
    let mut declarations = Declarations::default();
    // In a module file every kind is a number.
    let is_source = |path: &String| !path.ends_with(".mod") && !path.ends_with("mpif.h");
    for path in BTreeSet::from_iter(mlir::files(fir)).into_iter().filter(is_source) {
        declarations.read(&path, &read(&path).unwrap_or_default());
    }
    let exported = declarations.exported().into_iter().filter_map(|(name, width)| match width {
        Width::Fixed => Some(format!("fixed\t{name}\n")),
        Width::Address => Some(format!("address\t{name}\n")),
        Width::Like(_) => None,
    });
    let mut summary = Summary {
        text: exported.collect(),
        mpi: &libraries.mpi,
        declarations,
        places: Places::of(fir),
        folder,
        values: Values::default(),
        line: "",
        known: HashSet::new(),
        blocks: BTreeMap::new(),
        operations: HashMap::new(),
    };
    for line in fir.lines() {
        summary.line = line;
        if let Some(operation) = summary.values.read(line) {
            summary.operation_line(&operation);
        }
    }
    summary.end_procedure();
    summary.text
}

/// Returns the LLVM module `ir` with a summary in its custom section.
pub fn attach(ir: &str, summary: &str) -> String {
    let mut lines = Vec::from_iter(ir.lines().map(String::from));
    linkage::add_section(&mut lines, SECTION, summary);
    lines.join("\n") + "\n"
}
