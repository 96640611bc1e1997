//! Compatibility with GCC and other MPIs: their flags, and what each means for WebAssembly.

use crate::pattern::matches;
use crate::{Target, Tools, gcc, inputs};

/// Flags that change nothing here, beside [`gcc`]'s. A `*` stands for anything.
const IGNORED: &[&[&str]] = &[
    // They have chosen the target already.
    &["-m32", "-m64"],
    // The C library has the threads, and a program is one static module.
    &["-pthread", "-pthreads", "-pie", "-no-pie", "-rdynamic", "-static-*", "-shared-libgcc"],
    // What every program has anyway.
    &["-lgomp", "-lomp", "-lgcc", "-lgcc_s", "-lgcc_eh", "-latomic", "-lgcov", "-lstdc++fs"],
    &["-lquadmath", "-lmvec", "-lpgmath"],
    // Distributions harden their builds with these.
    &["-specs=*", "--param=*"],
    // The host's own C library, which the host's compiler searches anyway.
    &["-I/usr/include", "-L/usr/lib", "-L/usr/lib64", "-L/lib", "-L/lib64"],
    // What Rust's `cc` crate adds under `wasmpi cargo`, where the C library is still preview 1's.
    &["--target=wasm32-wasip2"],
    // The libraries of other MPIs.
    &["-lmpich", "-lmpicxx", "-lmpichcxx", "-lmpi_cxx"],
];

/// The run-time libraries of other Fortran compilers, and the bindings of other MPIs.
const FORTRAN_LIBRARIES: [&str; 7] = [
    "-lgfortran",
    "-lflang*",
    "-lFortran*",
    "-lmpifort",
    "-lmpichfort",
    "-lmpi_mpifh",
    "-lmpi_usempi*",
];

/// As with GCC, `_OPENMP` promises 4.5, and later directives are understood too.
const OPENMP_VERSION: [&str; 2] = ["-U_OPENMP", "-D_OPENMP=201511"];

/// What a command says.
#[derive(Default)]
pub struct Translated {
    /// For clang.
    pub args: Vec<String>,
    pub is_shared: bool,
    pub is_static: bool,
    pub wants_fortran: bool,
}

pub fn translate(args: &[String], target: Target, tools: &mut dyn Tools) -> Translated {
    let (mut said, links) = (Translated::default(), inputs::links(args));
    let (mut uses_openmp, mut exports) = (false, false);
    let mut args = args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        let is_among = |flags: &[&str]| flags.iter().any(|flag| matches(flag, arg));
        let mut add = |words: &[&str]| said.args.extend(crate::strings(words));
        match arg {
            "-shared" => (said.is_shared, exports) = (true, true),
            "-fPIC" | "-fpic" => exports = true,
            "-static" => said.is_static = true,
            "--param" => _ = args.next(),
            "-Xlinker" | "-Xclang" | "-mllvm" => {
                let pair = [arg, args.next().unwrap_or_default()];
                add(if links || arg != "-Xlinker" { &pair } else { &[] });
            }
            // clang would warn of them, and GCC does not.
            "-l" | "-L" if !links => _ = args.next(),
            _ if !links && is_among(&["-Wl,*", "-l*", "-L*"]) => {}
            "-lstdc++" | "-lsupc++" => add(&["-lc++", "-lc++abi"]),
            "-Ofast" => add(&["-O3", "-ffast-math"]),
            _ if let Some(limit) = arg.strip_prefix("-fmax-errors=") => {
                add(&[&format!("-ferror-limit={limit}")]);
            }
            _ if is_among(&["-p", "-pg", "-fprofile-use", "-fauto-profile*"]) => {
                tools.say(&format!(
                    "wasmpi: warning: {arg} has no effect: it is for GCC's profiles\n"
                ));
            }
            _ if is_among(&["-fopenmp", "-fopenmp=*", "-qopenmp"]) => uses_openmp = true,
            "-fno-openmp" => uses_openmp = false,
            _ if is_among(&FORTRAN_LIBRARIES) => said.wants_fortran = true,
            _ if inputs::names_libmpi(arg) || gcc::is_harmless(arg) => {}
            _ if IGNORED.iter().copied().any(is_among) => {}
            _ => add(&[arg]),
        }
    }
    let mut own = Vec::new();
    if uses_openmp && target == Target::Wasm32 {
        tools.say("wasmpi: note: with -m32, OpenMP runs serially, on one thread in each rank\n");
        own.push("-fopenmp-simd");
    } else if uses_openmp {
        // clang's driver would look for a library of its own.
        own.extend(["-Xclang", "-fopenmp"]);
    }
    own.extend(OPENMP_VERSION.into_iter().filter(|_| uses_openmp));
    // As on Linux. For WebAssembly, clang hides every symbol.
    own.extend(exports.then_some("-fvisibility=default"));
    let quietly = [&["--start-no-unused-arguments"][..], &own, &["--end-no-unused-arguments"]];
    said.args.splice(..0, crate::strings(&quietly.concat()));
    said
}
