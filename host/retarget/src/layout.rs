//! The sizes of LLVM's types on wasm32.

use std::collections::HashMap;

use crate::syntax::split_list;

/// A module's named types, each with its definition.
pub struct Types(HashMap<String, String>);

impl Types {
    pub fn of(lines: &[String]) -> Self {
        let named = lines.iter().filter(|line| line.starts_with('%'));
        let pairs = named.filter_map(|line| line.split_once(" = type "));
        Self(pairs.map(|(name, body)| (name.into(), body.into())).collect())
    }

    pub fn size(&self, name: &str) -> u64 {
        self.size_and_alignment(name).0
    }

    fn size_and_alignment(&self, name: &str) -> (u64, u64) {
        if let Some(body) = self.0.get(name) {
            return self.size_and_alignment(body);
        }
        if let Some(array) = regex!(r"^\[(\d+) x (.*)\]$").captures(name) {
            let (size, alignment) = self.size_and_alignment(&array[2]);
            return (size * array[1].parse::<u64>().unwrap_or_default(), alignment);
        }
        if name.starts_with('{') {
            let (mut end, mut alignment) = (0u64, 1);
            for member in split_list(name).0 {
                let (size, needed) = self.size_and_alignment(member);
                (end, alignment) = (end.next_multiple_of(needed) + size, alignment.max(needed));
            }
            return (end.next_multiple_of(alignment), alignment);
        }
        if let Some(packed) = name.strip_prefix('<') {
            return (split_list(packed).0.iter().map(|member| self.size(member)).sum(), 1);
        }
        let size = match name {
            "ptr" | "float" => 4,
            "double" => 8,
            _ => name[1..].parse::<u64>().map_or(16, |bits| bits.div_ceil(8)),
        };
        (size, size)
    }
}
