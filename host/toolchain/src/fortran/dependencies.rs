//! Finds the files that a source may include or use, which flang does not report. A cached program
//! is built again when one of them changes, appears or goes.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::Session;

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)\binclude\s*['"<]([^'">\n]+)|\buse\b(?:[^\n:]*::)?\s*(\w+)"#)
        .expect("a valid pattern")
});

/// Makes the session depend on all that `source` names, in every place where it could be.
pub fn note(source: &Path, folders: &[PathBuf], session: &mut Session) {
    let mut unread = vec![session.folder().join(source)];
    let mut seen = HashSet::new();
    while let Some(file) = unread.pop() {
        session.depend_on(&file);
        if !file.is_file() || !file.canonicalize().is_ok_and(|real| seen.insert(real)) {
            continue;
        }
        let beside = [file.parent().unwrap_or(&file), session.folder()].map(Path::to_owned);
        for found in REFERENCE.captures_iter(&fs::read(&file).unwrap_or_default()) {
            let name = match found.get(1) {
                Some(included) => String::from_utf8_lossy(included.as_bytes()).into(),
                None => String::from_utf8_lossy(&found[2]).to_lowercase() + ".mod",
            };
            unread.extend(
                beside.iter().chain(folders).map(|it| session.folder().join(it).join(&name)),
            );
        }
    }
}
