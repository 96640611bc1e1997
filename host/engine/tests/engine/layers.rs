//! Imports run one way, as docs/architecture.md draws them.

use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom. A module may use only those of earlier layers.
const LAYERS: [&str; 15] = [
    "lib text limits machine",
    "contract options console",
    "budget",
    "registry source",
    "events",
    "evidence",
    "link",
    "host",
    "ranks",
    "scheduler",
    "fabric",
    "messages collectives windows cluster",
    "diagnosis",
    "observers",
    "job",
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.split(' ').any(|name| name == module))
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn no_room_uses_one_beside_or_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in files(source.clone()) {
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap();
        let own = top.to_str().unwrap().trim_end_matches(".rs");
        let height = layer(own).unwrap_or_else(|| panic!("{own} has no layer"));
        let text = fs::read_to_string(&file).unwrap();
        let code: String =
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for path in code.split("crate::").skip(1) {
            // Either one name, or a list of them in braces.
            let end = |next: char| {
                if path.starts_with('{') { next == '}' } else { !next.is_alphanumeric() }
            };
            for used in path.split(end).next().unwrap().split(['{', ',', ' ']) {
                let used = if used == "Job" { "job" } else { used };
                assert!(
                    used == own || layer(used) < Some(height),
                    "{} uses {used}",
                    file.display()
                );
            }
        }
    }
}
