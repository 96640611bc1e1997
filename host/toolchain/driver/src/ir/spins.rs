//! Makes atomic the loads on which a thread may spin, since a turn can end only at atomic ones.

use crate::flags::OWN_LIBRARY;

/// Which loads those are.
#[derive(Clone, Copy, PartialEq)]
pub enum Spins {
    /// In wasmpi's own libraries, where no thread may lose its turn.
    None,
    Volatile,
    /// Also those of global variables, which unoptimized code reads each time.
    Global,
}

impl Spins {
    /// Goes by the arguments of clang's front end.
    pub fn of(args: &[String]) -> Self {
        let is_level = |arg: &&String| arg.starts_with("-O");
        match args.iter().rfind(is_level) {
            _ if args.iter().any(|arg| arg == OWN_LIBRARY) => Self::None,
            Some(level) if level != "-O0" => Self::Volatile,
            _ => Self::Global,
        }
    }

    /// The line with its load made atomic, if it has such a load.
    pub fn rewrite(self, line: &str) -> Option<String> {
        let (result, load) = line.split_once(" = load ").filter(|_| self != Self::None)?;
        let plain = load.strip_prefix("volatile ");
        let (ty, address) = plain.unwrap_or(load).split_once(", ptr ")?;
        let bytes =
            ["i8", "i16", "i32", "i64"].iter().position(|it| *it == ty).map(|it| 1 << it)?;
        let (access, rest) = load.split_once(", align ")?;
        let alignment: u32 = rest.split(',').next()?.parse().ok()?;
        let may_spin = plain.is_some() || self == Self::Global && address.starts_with('@');
        (may_spin && alignment >= bytes && result.starts_with("  %"))
            .then(|| format!("{result} = load atomic {access} monotonic, align {rest}"))
    }
}
