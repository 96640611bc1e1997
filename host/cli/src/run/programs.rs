//! Turns the words after the options into programs, compiling those that are source.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::error::ErrorKind;
use wasmpi_runtime::{Application, Program};

/// Between the programs of a job that has several.
const SEPARATOR: &str = ":";

pub fn parse_ranks(text: &str) -> Result<u32> {
    let ranks = text.parse().ok().filter(|&ranks| ranks > 0);
    ranks.with_context(|| {
        format!("the number of ranks must be a whole number, at least 1, not {text}")
    })
}

/// `first_ranks` run the first program. Each later one follows `: -n N`. A fault in that shape ends
/// the process as any other wrong command line does.
pub fn applications(first_ranks: u32, words: &[String]) -> Result<Vec<Application>> {
    let parts = split(first_ranks, words).unwrap_or_else(|error| {
        clap::Error::raw(ErrorKind::InvalidValue, format!("{error}\n")).exit()
    });
    parts.into_iter().map(|(ranks, words)| application(ranks, words)).collect()
}

/// Each program's number of ranks, and its words, of which it has at least one.
fn split(first_ranks: u32, words: &[String]) -> Result<Vec<(u32, &[String])>> {
    let mut parts = Vec::new();
    for (index, words) in words.split(|word| word == SEPARATOR).enumerate() {
        let (ranks, words) = match words {
            _ if index == 0 => (first_ranks, words),
            [flag, ranks, words @ ..] if flag == "-n" || flag == "--ranks" => {
                (parse_ranks(ranks)?, words)
            }
            _ => (1, words),
        };
        let Some(name) = words.first() else { bail!("a program must stand on each side of `:`") };
        ensure!(
            !name.starts_with('-'),
            "{name} is not a program; only `-n N` may stand between `:` and its program"
        );
        parts.push((ranks, words));
    }
    Ok(parts)
}

fn application(ranks: u32, words: &[String]) -> Result<Application> {
    let name = &words[0];
    let is_source = |word: &&String| wasmpi_toolchain::is_source(Path::new(word));
    let sources: Vec<_> = words.iter().take_while(is_source).map(PathBuf::from).collect();
    let component = if sources.is_empty() {
        std::fs::read(name).with_context(|| format!("cannot read {name}"))?
    } else {
        wasmpi_toolchain::build_program(&sources, &[])?
    };
    let arguments = &words[sources.len().max(1)..];
    // After sources, `--` lets the first argument be a file that is itself named like a source.
    let skipped = arguments.first().is_some_and(|word| word == "--") && !sources.is_empty();
    let arguments = arguments[usize::from(skipped)..].to_vec();
    Ok(Application { program: Program::load(name, component)?, ranks, arguments })
}
