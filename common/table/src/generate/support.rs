//! docs/support.md.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::{CHAPTERS, Form, Procedure, procedures};

/// The page that says which procedures are implemented.
pub fn support() -> String {
    let all = procedures();
    let standard = || all.iter().filter(|procedure| !procedure.extension);
    let implemented = standard().filter(|procedure| procedure.implementation.is_some()).count();
    let mut page = include_str!("support.md.in")
        .replace("@IMPLEMENTED@", &format!("{implemented}"))
        .replace("@STANDARD@", &format!("{}", standard().count()));
    for chapter in CHAPTERS {
        let (supported, unsupported): (Vec<_>, Vec<_>) = all
            .iter()
            .filter(|procedure| procedure.chapter.name == chapter.name)
            .partition(|procedure| procedure.implementation.is_some());
        page += &format!("\n## {}\n\n| Function | What it does |\n|---|---|\n", chapter.title);
        let same_row = |_: &&Procedure, next: &&Procedure| {
            next.large || next.form.is_some_and(|form| form != Form::Blocking)
        };
        for row in supported.chunk_by(same_row) {
            page += &format!("| {} | {} |\n", names(row), row[0].summary);
        }
        if !unsupported.is_empty() {
            page += &format!("\nUnsupported: {}.\n", names(&unsupported));
        }
    }
    page
}

fn names(procedures: &[&Procedure]) -> String {
    let mut names: Vec<String> = Vec::new();
    for procedure in procedures {
        match names.last_mut() {
            Some(plain) if procedure.large => *plain += " (`_c`)",
            _ => names.push(format!("`{}`", procedure.name)),
        }
    }
    names.join(", ")
}
