//! Reads a chapter's file. `procedures/README.md` gives the syntax.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use crate::{Chapter, Direction, Form, Handle, Kind, Parameter, Procedure, Shape};

pub fn chapter(chapter: &'static Chapter) -> Vec<Procedure> {
    let mut procedures = Vec::new();
    for entry in chapter.rows.split("///").skip(1) {
        let parsed = row(chapter, entry)
            .unwrap_or_else(|problem| panic!("{}.mpi: {problem} in\n///{entry}", chapter.name));
        procedures.extend(forms(parsed).into_iter().flat_map(with_large));
    }
    procedures
}

fn row(chapter: &'static Chapter, entry: &'static str) -> Result<Procedure, String> {
    let (summary, rest) = entry.split_once('\n').ok_or("a summary without a row")?;
    let (name, rest) = rest.split_once('(').ok_or("no parameter list")?;
    let (parameters, rest) = rest.split_once(')').ok_or("no closing parenthesis")?;
    let name = name.trim();
    let parameters = parameters.split(',').map(str::trim).filter(|text| !text.is_empty());
    let mut procedure = Procedure {
        name: format!("MPI_{name}"),
        chapter,
        summary: summary.trim(),
        parameters: parameters.map(parameter).collect::<Result<_, _>>()?,
        returns: None,
        implementation: Some(format!("{}::{}", chapter.name, name.to_lowercase())),
        large: false,
        form: None,
        anytime: false,
        shortcut: false,
        fortran: !name.ends_with("_c"),
        extension: false,
        tool: false,
    };
    let lines = rest.lines().filter(|line| !line.starts_with('#'));
    let mut words = lines.flat_map(str::split_whitespace);
    while let Some(word) = words.next() {
        let mut operand = || words.next().ok_or_else(|| format!("nothing after `{word}`"));
        match word {
            "->" => procedure.returns = Some(kind(operand()?)?),
            "=" => procedure.implementation = Some(format!("{}::{}", chapter.name, operand()?)),
            "unsupported" => procedure.implementation = None,
            "three-forms" => procedure.form = Some(Form::Blocking),
            "anytime" => procedure.anytime = true,
            "shortcut" => procedure.shortcut = true,
            "c-only" => procedure.fortran = false,
            "tool" => (procedure.tool, procedure.fortran) = (true, false),
            "extension" => procedure.extension = true,
            _ => return Err(format!("the unknown marker `{word}`")),
        }
    }
    Ok(procedure)
}

fn parameter(text: &'static str) -> Result<Parameter, String> {
    if text == "..." {
        return Ok(single("varargs", Kind::Varargs, Direction::In));
    }
    let (name, text) = text.split_once(": ").ok_or_else(|| format!("no kind for `{text}`"))?;
    let (direction, text) = match text.split_once(' ') {
        Some(("out", rest)) => (Direction::Out, rest),
        Some(("inout", rest)) => (Direction::InOut, rest),
        _ => (Direction::In, text),
    };
    Ok(match text.strip_suffix("[]") {
        Some(element) => Parameter { name, kind: kind(element)?, direction, shape: Shape::Array },
        None => single(name, kind(text)?, direction),
    })
}

fn single(name: &'static str, kind: Kind, direction: Direction) -> Parameter {
    Parameter { name, kind, direction, shape: Shape::Single }
}

fn kind(text: &'static str) -> Result<Kind, String> {
    let argument = |of: &str| text.strip_prefix(of)?.strip_prefix('<')?.strip_suffix('>');
    if let Some(c_type) = argument("raw") {
        return Ok(Kind::Raw(c_type));
    }
    if let Some(c_type) = argument("function") {
        let plain = c_type.strip_suffix("+c");
        return Ok(Kind::Function { c_type: plain.unwrap_or(c_type), has_large: plain.is_some() });
    }
    Ok(match text {
        "int" => Kind::Int,
        "rank" => Kind::Rank,
        "tag" => Kind::Tag,
        "index" => Kind::Index,
        "logical" => Kind::Logical,
        "fint" => Kind::Fint,
        "count" => Kind::Count,
        "displacement" => Kind::Displacement,
        "aint_count" => Kind::AintCount,
        "aint" => Kind::Aint,
        "offset" => Kind::Offset,
        "big_count" => Kind::BigCount,
        "double" => Kind::Double,
        "status" => Kind::Status,
        "buffer" => Kind::Buffer,
        "pointer" => Kind::Pointer,
        "string" => Kind::String,
        _ => Handle::ALL
            .into_iter()
            .find(|handle| format!("{handle:?}").to_lowercase() == text)
            .map(Kind::Handle)
            .ok_or_else(|| format!("the unknown kind `{text}`"))?,
    })
}

/// A `three-forms` row with its nonblocking and persistent forms; any other row alone.
fn forms(blocking: Procedure) -> Vec<Procedure> {
    if blocking.form.is_none() {
        return vec![blocking];
    }
    let info = single("info", Kind::Handle(Handle::Info), Direction::In);
    let request = single("request", Kind::Handle(Handle::Request), Direction::Out);
    let derive = |name, form, added: &[Parameter]| Procedure {
        name,
        form: Some(form),
        parameters: [&blocking.parameters, added].concat(),
        ..blocking.clone()
    };
    let immediate = format!("MPI_I{}", blocking.name["MPI_".len()..].to_lowercase());
    let nonblocking = derive(immediate, Form::Nonblocking, &[request]);
    let persistent = derive(format!("{}_init", blocking.name), Form::Persistent, &[info, request]);
    vec![blocking, nonblocking, persistent]
}

fn with_large(plain: Procedure) -> Vec<Procedure> {
    if !plain.parameters.iter().any(|parameter| parameter.kind.has_large()) {
        return vec![plain];
    }
    let name = format!("{}_c", plain.name);
    let large = Procedure { name, large: true, fortran: false, ..plain.clone() };
    vec![plain, large]
}
