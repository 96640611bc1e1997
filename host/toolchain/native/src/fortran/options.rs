//! Sorts the arguments of `mpifort` into those for flang and those for the C compiler, and drops
//! gfortran's where they change nothing.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use wasmpi_driver::pattern::{is_among, matches};

use super::is_source;
use crate::Session;

/// Flags for flang alone. Here and below, a `*` stands for anything.
const FOR_FLANG: &[&[&str]] = &[
    &["-cpp", "-nocpp", "-P", "-ffixed-form", "-ffree-form", "-ffixed-line-length*", "-fd-lines-*"],
    &["-fimplicit-none", "-fno-implicit-none", "-fbackslash", "-fno-backslash", "-fno-automatic"],
    &["-fdefault-real-8", "-fdefault-double-8", "-frealloc-lhs", "-fno-realloc-lhs"],
    &["-fstack-arrays", "-fno-stack-arrays", "-fxor-operator", "-flogical-abbreviations"],
];

const FOR_BOTH: &[&str] = &["-I*", "-D*", "-U*", "-O*", "-g", "-w", "-ffast-math", "-pedantic"];

/// As with gfortran, `_OPENMP` promises 4.5, and later directives are understood too.
const OPENMP: [&str; 4] = ["-fopenmp", "-fopenmp-version=51", "-U_OPENMP", "-D_OPENMP=201511"];

/// gfortran's flags that ask for what flang does anyway, or only for warnings.
const IGNORED: &[&[&str]] = &[
    &["-fallow-*", "-ffree-line-length*", "-fno-range-check", "-fcray-pointer", "-fdollar-ok"],
    &[
        "-frecursive",
        "-fbacktrace",
        "-fno-backtrace",
        "-fmax-*",
        "-ffpe-summary=*",
        "-fall-intrinsics",
    ],
    &["-fconvert=native", "-fconvert=little-endian", "-funderscoring", "-fno-second-underscore"],
    &[
        "-std=f*",
        "-std=legacy",
        "-std=gnu",
        "-Minform=*",
        "-faggressive-function-*",
        "-ffrontend-*",
    ],
];

/// Flags that ask for checks at run time, which flang does not have.
const CHECKS: &[&str] = &["-fcheck*", "-fbounds-check", "-ffpe-trap=*", "-finit-real=snan"];

/// Flags that flang lacks, and that most programs give without needing them.
const CONVENTIONS: &[&str] = &["-fno-align-commons", "-fpack-derived", "-ff2c", "-fno-sign-zero"];

/// Flags without which a program means something else, each with the reason why it is refused.
const REFUSED: &[(&str, &str)] = &[
    ("-fdefault-integer-8", "MPI's Fortran bindings have INTEGERs of 4 bytes"),
    ("-fconvert=*", "use CONVERT= in the OPEN statement"),
    ("-frecord-marker=8", "records have markers of 4 bytes"),
    ("-fno-underscoring", "use BIND(C) to name a procedure"),
    ("-fsecond-underscore", "use BIND(C) to name a procedure"),
    ("-fcoarray*", "coarrays are not supported"),
    ("-finit-*", "give the variables their values in the source"),
    ("-freal-*", "give the kinds in the source"),
    ("-finteger-*", "give the kinds in the source"),
];

/// Options whose value may be the next argument, and so is not an input.
const WITH_VALUE: &[&str] = &[
    "-o",
    "-I",
    "-D",
    "-U",
    "-J",
    "-L",
    "-l",
    "-module",
    "-module-dir",
    "-Xlinker",
    "-MF",
    "-MT",
    "-MQ",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Program,
    Objects,
    /// Preprocessing, a syntax check, or flang's version.
    FlangAlone,
}

pub struct Options {
    pub goal: Goal,
    pub flang: Vec<String>,
    /// Inputs too, in their order.
    pub clang: Vec<String>,
    /// Where the Fortran sources are in `clang`.
    pub sources: Vec<usize>,
    /// Where included files and modules are looked for.
    pub folders: Vec<PathBuf>,
    /// Its modules are for later commands too.
    pub keeps_modules: bool,
    /// The flags that made the goal `FlangAlone`, and `-o`.
    requests: Vec<String>,
}

/// flang's front end lacks some of the spellings that drivers take.
fn spelling_for_flang(arg: &str) -> &str {
    match arg {
        "-O" | "-Os" | "-Oz" | "-Og" => "-O1",
        "-Ofast" | "-O4" | "-O5" => "-O3",
        "-g" => "-debug-info-kind=standalone",
        _ => arg,
    }
}

impl Options {
    pub fn parse(args: &[String], session: &mut Session) -> Result<Self> {
        let mut options = Self {
            goal: Goal::Program,
            flang: Vec::new(),
            clang: Vec::new(),
            sources: Vec::new(),
            folders: Vec::new(),
            keeps_modules: false,
            requests: Vec::new(),
        };
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            if let Some(folder) = arg.strip_prefix("-module-dir").filter(|it| !it.is_empty()) {
                options.take(&format!("-J{folder}"), session)?;
                continue;
            }
            if !WITH_VALUE.contains(&arg.as_str()) {
                options.take(arg, session)?;
                continue;
            }
            let value = args.next().with_context(|| format!("{arg} needs a value"))?;
            match arg.as_str() {
                "-module" | "-module-dir" => options.take(&format!("-J{value}"), session)?,
                short if short.len() == 2 => options.take(&format!("{short}{value}"), session)?,
                _ => options.clang.extend([arg.clone(), value.clone()]),
            }
        }
        Ok(options)
    }

    fn take(&mut self, arg: &str, session: &mut Session) -> Result<()> {
        if let Some(list) = arg.strip_prefix("-Wp,") {
            let mut macros = list.split(',').filter(|it| is_among("-D* -U* -I*", it));
            return macros.try_for_each(|it| self.take(it, session));
        }
        let among = |patterns: &[&str]| patterns.iter().any(|pattern| matches(pattern, arg));
        self.folders.extend(arg.strip_prefix("-I").or(arg.strip_prefix("-J")).map(PathBuf::from));
        self.keeps_modules |= arg.starts_with("-J") || arg == "-shared";
        if arg.starts_with("-J") {
            self.flang.push(arg.into());
        } else if among(&["-E", "-fsyntax-only", "--version"]) {
            self.goal = Goal::FlangAlone;
            self.requests.push(arg.into());
        } else if among(&["-fopenmp", "-fopenmp=*", "-qopenmp"]) {
            self.flang.extend(OPENMP.map(String::from));
            self.clang.push(arg.into());
        } else if FOR_FLANG.iter().copied().any(among) {
            self.flang.push(arg.into());
        } else if among(CHECKS) {
            session
                .say(format!("wasmpi: warning: {arg} has no effect: flang has no such checks\n"));
        } else if among(CONVENTIONS) {
            session
                .say(format!("wasmpi: warning: {arg} has no effect: gfortran's default holds\n"));
        } else if IGNORED.iter().copied().any(among) || among(&["-W*"]) && !among(&["-Wl,*"]) {
        } else if let Some((_, reason)) = REFUSED.iter().find(|(pattern, _)| matches(pattern, arg))
        {
            bail!("{arg} is not supported: {reason}");
        } else {
            self.take_for_clang(arg, among(FOR_BOTH));
        }
        Ok(())
    }

    fn take_for_clang(&mut self, arg: &str, for_both: bool) {
        if for_both {
            self.flang.push(spelling_for_flang(arg).into());
        } else if arg.starts_with("-o") {
            self.requests.push(arg.into());
        } else if arg.starts_with("-fsanitize=") && arg.contains("address") {
            // The checks learn the names and types of variables from it.
            self.flang.push(spelling_for_flang("-g").into());
        } else if ["-c", "-S"].contains(&arg) && self.goal == Goal::Program {
            self.goal = Goal::Objects;
        } else if !arg.starts_with('-') && is_source(Path::new(arg)) {
            self.sources.push(self.clang.len());
        }
        self.clang.push(arg.into());
    }

    pub fn uses_openmp(&self) -> bool {
        self.flang.iter().any(|flag| flag == OPENMP[0])
    }

    /// What follows `flang` if the goal is `FlangAlone`.
    pub fn for_flang_alone(&self) -> Vec<String> {
        let sources = self.sources.iter().map(|&index| &self.clang[index]);
        self.requests.iter().chain(sources).cloned().collect()
    }
}
