//! `wasmpi cc` and its kin, whose arguments are the tool's own.

use std::process::ExitCode;

use anyhow::Result;
use clap::ValueHint;
use wasmpi_toolchain::{Language, Session, ToolFailed, Toolchain};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// Options and files
    #[arg(allow_hyphen_values = true, trailing_var_arg = true, value_hint = ValueHint::AnyPath)]
    args: Vec<String>,
}

pub fn execute(language: Language, Args { args }: Args) -> Result<ExitCode> {
    exit_code(Toolchain::open()?.compile(language, &args, &mut Session::inheriting()?))
}

pub fn execute_tool(name: &str, Args { args }: Args) -> Result<ExitCode> {
    exit_code(Toolchain::open()?.tool(name, &args, &mut Session::inheriting()?))
}

/// A tool that failed has said why, and nothing need be added.
fn exit_code(outcome: Result<()>) -> Result<ExitCode> {
    match outcome {
        Err(error) if error.is::<ToolFailed>() => Ok(ExitCode::FAILURE),
        outcome => outcome.map(|()| ExitCode::SUCCESS),
    }
}
