//! Applies a pass to the main module of a finished component.

use anyhow::{Result, ensure};
use wasm_encoder::{Component, ComponentSectionId, RawSection};
use wasmparser::{BinaryReader, Parser};

use crate::Module;

const MOST_NESTING: usize = 32;

pub type Pass<'a> = &'a dyn Fn(&Module) -> Result<Vec<u8>>;

pub fn rewrite(component: &[u8], pass: Pass) -> Result<Vec<u8>> {
    ensure!(Parser::is_component(component), "it is not a component");
    within(component, pass, 0)
}

fn within(component: &[u8], pass: Pass, depth: usize) -> Result<Vec<u8>> {
    const MODULE: u8 = ComponentSectionId::CoreModule as u8;
    const COMPONENT: u8 = ComponentSectionId::Component as u8;
    ensure!(depth < MOST_NESTING, "its components are nested too deeply");
    let (mut reader, mut result) = (BinaryReader::new(component, 0), Component::new());
    reader.read_bytes(Component::HEADER.len())?;
    while !reader.eof() {
        let (id, length) = (reader.read_u8()?, reader.read_var_u32()?);
        let bytes = reader.read_bytes(length as usize)?;
        let rewritten = match id {
            MODULE if defines_memory(bytes)? => Some(pass(&Module::read(bytes)?)?),
            COMPONENT => Some(within(bytes, pass, depth + 1)?),
            _ => None,
        };
        result.section(&RawSection { id, data: rewritten.as_deref().unwrap_or(bytes) });
    }
    Ok(result.finish())
}

/// Adapters and shims only import a memory.
fn defines_memory(module: &[u8]) -> Result<bool> {
    for payload in Parser::new(0).parse_all(module) {
        if let wasmparser::Payload::MemorySection(memories) = payload? {
            return Ok(memories.count() > 0);
        }
    }
    Ok(false)
}
