//! `nm` and `strip`. LLVM's know objects, but not components, and its `strip` ruins an object.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use wasm_encoder::{RawSection, Section};
use wasmparser::{Chunk, Parser, Payload};

use crate::{Session, Toolchain};

/// The options of `strip` whose value is the next argument.
const STRIP_WITH_VALUE: [&str; 4] = ["-o", "-R", "-K", "-N"];

enum Kind {
    Program,
    /// An object, or a library of them.
    Object,
    Other,
}

/// What an argument names, and the file's contents.
fn read(session: &Session, arg: &str) -> (Kind, Vec<u8>) {
    let path = session.folder().join(arg);
    let bytes = if path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() };
    let has_module = || bytes.windows(8).any(Parser::is_core_wasm);
    let kind = match wasmpi_executable::split(&bytes) {
        Ok((_, component)) if Parser::is_component(component) => Kind::Program,
        _ if Parser::is_core_wasm(&bytes) || bytes.starts_with(b"!<arch>") && has_module() => {
            Kind::Object
        }
        _ => Kind::Other,
    };
    (kind, bytes)
}

impl Toolchain {
    /// Lists symbols, as `nm` does. Those of a program are its main module's.
    pub fn nm(&self, args: &[String], session: &mut Session) -> Result<()> {
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let (mut args, mut has_webassembly) = (args.to_vec(), false);
        for (index, arg) in args.iter_mut().enumerate() {
            let (kind, bytes) = read(session, arg);
            has_webassembly |= !matches!(kind, Kind::Other);
            if let Kind::Program = kind {
                let name = Path::new(arg).file_name().unwrap_or_default().display();
                let path = scratch.path().join(format!("{index}-{name}"));
                fs::write(&path, main_module(wasmpi_executable::split(&bytes)?.1))?;
                *arg = path.display().to_string();
            }
        }
        // A shared library has no other symbols than its objects'.
        for arg in args
            .iter_mut()
            .filter(|arg| has_webassembly && ["-D", "--dynamic"].contains(&arg.as_str()))
        {
            *arg = "--extern-only".to_owned();
        }
        self.tool("nm", &args, session)
    }

    /// Takes the debugging information out of programs, as `strip` does. Objects and libraries stay
    /// whole, since all of them is yet to be linked.
    pub fn strip(&self, args: &[String], session: &mut Session) -> Result<()> {
        let detach = |arg: &String| match arg.strip_prefix("-o").filter(|path| !path.is_empty()) {
            Some(path) => vec!["-o".to_owned(), path.to_owned()],
            None => vec![arg.clone()],
        };
        let args = &Vec::from_iter(args.iter().flat_map(detach));
        let output = args.iter().position(|arg| arg == "-o").and_then(|index| args.get(index + 1));
        let (mut others, mut has_other_files) = (Vec::new(), false);
        for (index, arg) in args.iter().enumerate() {
            let is_value = index > 0 && STRIP_WITH_VALUE.contains(&args[index - 1].as_str());
            if is_value || arg.starts_with('-') {
                others.push(arg.clone());
                continue;
            }
            let stripped = match read(session, arg) {
                (Kind::Program, bytes) => {
                    anyhow::ensure!(
                        !args.iter().any(|arg| arg == "--only-keep-debug"),
                        "--only-keep-debug is not supported: only {arg} itself can hold its lines"
                    );
                    let (script, component) = wasmpi_executable::split(&bytes)?;
                    let component = without_debugging(component)
                        .with_context(|| format!("{arg} is damaged"))?;
                    [script, &component].concat()
                }
                (Kind::Object, _) if output.is_none() => continue,
                (Kind::Object, bytes) => bytes,
                (Kind::Other, _) => {
                    has_other_files = true;
                    others.push(arg.clone());
                    continue;
                }
            };
            let target = output.unwrap_or(arg);
            let [from, to] = [arg, target].map(|path| session.folder().join(path));
            let write = |source: fs::Metadata| {
                if output.is_some() {
                    crate::tools::remove_old_output(&to);
                }
                fs::write(&to, stripped)?;
                fs::set_permissions(&to, source.permissions())
            };
            fs::metadata(from).and_then(write).with_context(|| format!("cannot write {target}"))?;
        }
        if has_other_files || others.len() == args.len() {
            self.tool("strip", &others, session)
        } else {
            Ok(())
        }
    }
}

/// The others are small, and only adapt its imports.
fn main_module(component: &[u8]) -> &[u8] {
    let payloads = Parser::new(0).parse_all(component).map_while(Result::ok);
    let modules = payloads.filter_map(|payload| match payload {
        Payload::ModuleSection { unchecked_range, .. } => component.get(unchecked_range),
        _ => None,
    });
    modules.max_by_key(|module| module.len()).unwrap_or_default()
}

/// A component or a module without DWARF's sections.
fn without_debugging(mut wasm: &[u8]) -> Result<Vec<u8>> {
    let (mut parser, mut stripped, whole) = (Parser::new(0), Vec::new(), wasm);
    loop {
        let Chunk::Parsed { mut consumed, payload } = parser.parse(wasm, true)? else {
            anyhow::bail!("it is cut short");
        };
        match (&payload, payload.as_section()) {
            (Payload::End(_), _) => return Ok(stripped),
            (Payload::Version { .. }, _) => stripped.extend(&wasm[..consumed]),
            (Payload::CustomSection(section), _) if section.name().starts_with(".debug_") => {}
            (_, Some((id, range))) => {
                let mut data = whole.get(range.clone()).context("it is cut short")?.to_vec();
                match payload {
                    Payload::ModuleSection { .. } => data = without_debugging(&data)?,
                    Payload::CodeSectionStart { .. } => parser.skip_section(),
                    _ => {}
                }
                RawSection { id, data: &data }.append_to(&mut stripped);
                consumed = range.end - (whole.len() - wasm.len());
            }
            (_, None) => {}
        }
        wasm = &wasm[consumed..];
    }
}
