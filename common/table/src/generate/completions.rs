//! What an editor offers while one types.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::{Form, Handle, Kind, constants, procedures};

/// A JSON array of `{name, kind, detail, summary, parameters}`, where `kind` is `function`,
/// `constant` or `type`. Unsupported procedures are left out.
pub fn completions() -> String {
    let mut entries = Vec::new();
    for procedure in procedures().iter().filter(|procedure| procedure.implementation.is_some()) {
        let named = procedure.parameters.iter().filter(|parameter| parameter.kind != Kind::Varargs);
        let parameters: Vec<_> = named.map(|parameter| parameter.name).collect();
        let form = match procedure.form {
            Some(Form::Nonblocking) => " Nonblocking.",
            Some(Form::Persistent) => " Persistent.",
            _ => "",
        };
        let (detail, summary) = (procedure.c_prototype(""), format!("{}{form}", procedure.summary));
        entries.push(entry(&procedure.name, "function", &detail, &summary, &parameters));
    }
    for constant in constants::ALL.iter().filter(|constant| !constant.name.starts_with("MPI_T_")) {
        entries.push(entry(constant.name, "constant", constant.c_type, "", &[]));
    }
    let others = [Kind::Status, Kind::Aint, Kind::Offset, Kind::BigCount];
    for kind in Handle::ALL.map(Kind::Handle).into_iter().chain(others) {
        entries.push(entry(&kind.c_type(false), "type", "", "", &[]));
    }
    format!("[\n{}\n]\n", entries.join(",\n"))
}

/// The table's text is printable, and for that Rust's debug quoting is JSON's.
fn entry(name: &str, kind: &str, detail: &str, summary: &str, parameters: &[&str]) -> String {
    format!(
        r#"{{"name":{name:?},"kind":{kind:?},"detail":{detail:?},"summary":{summary:?},"parameters":{parameters:?}}}"#
    )
}
