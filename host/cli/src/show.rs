//! Answers the questions that build systems put to MPICH's and Open MPI's compiler wrappers.

use std::path::Path;

use anyhow::{Result, bail};

use crate::shims::quote;

/// The question among `args`, if any: what follows `--showme:`, or nothing for the whole command.
pub fn question(args: &[String]) -> Option<&str> {
    args.iter().find_map(|arg| question_in(arg))
}

fn question_in(arg: &str) -> Option<&str> {
    match arg.strip_prefix("--").or(arg.strip_prefix('-'))? {
        "show" | "showme" | "link-info" | "link_info" => Some(""),
        "compile-info" | "compile_info" => Some("compile-command"),
        "show-compile-info" => Some("compile"),
        "show-link-info" => Some("link"),
        other => other.strip_prefix("showme:"),
    }
}

/// The line that answers `question` for `wasmpi SUBCOMMAND ARGS`. No other compiler lies beneath
/// this wrapper, so the commands that it shows are wasmpi's own.
pub fn answer(question: &str, subcommand: &str, args: &[String], sdk: &Path) -> Result<String> {
    let command = format!("{} {subcommand}", quote(&std::env::current_exe()?)?);
    let (include, lib) = (quote(&sdk.join("include"))?, quote(&sdk.join("lib"))?);
    let others = args.iter().map(String::as_str).filter(|arg| question_in(arg).is_none());
    let compile = [command.clone(), format!("-I{include}"), shlex::try_join(others)?].join(" ");
    let compile = compile.trim_end();
    let links = wasmpi_toolchain::links(args);
    Ok(match question {
        "" if links => format!("{compile} -L{lib} -lmpi"),
        "" | "compile-command" => compile.to_owned(),
        "command" => command,
        "compile" => format!("-I{include}"),
        "link" => format!("-L{lib} -lmpi"),
        "incdirs" => include,
        "libdirs" => lib,
        "libs" => "mpi".to_owned(),
        "version" => format!("wasmpi {}", env!("CARGO_PKG_VERSION")),
        _ => bail!(
            "--showme:{question} is unknown; there are command, compile, link, incdirs, libdirs, \
             libs and version"
        ),
    })
}
