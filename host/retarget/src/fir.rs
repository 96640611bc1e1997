//! Repairs to flang's own IR, in MLIR's generic syntax, where it goes wrong on a 32-bit target.
//! There its `index` type, in which it counts loops, has 32 bits.

/// flang gives the last extent of `a(*)` 64 bits on any target, and then fails to use it. The
/// constant that the operation stands for does not have this fault.
const ASSUMED_SIZE: (&str, &str) =
    (r#"= "fir.assumed_size_extent"()"#, r#"= "arith.constant"() <{value = -1 : index}>"#);

/// Whether a DO loop has a variable of 64 bits or more. flang must then be told to count in that
/// variable's type, with `-no-structured-fir`.
pub fn has_wide_loop(fir: &str) -> bool {
    regex!(r#""fir\.do_loop"\(.*\n\s*\^bb0\(%\w+: index[^%\n]*%\w+: i(64|128)\b"#).is_match(fir)
}

pub fn repair(fir: &str) -> String {
    crate::bounds::check(&fir.replace(ASSUMED_SIZE.0, ASSUMED_SIZE.1))
}

/// LLVM IR that was made from a `.fir` file names that file in its line tables. Returns it with
/// `source`, compiled in `folder`, in that place.
pub fn name_source(ir: &str, source: &str, folder: &str) -> String {
    let [source, folder] = [source, folder]
        .map(|name| String::from_iter(name.bytes().map(|byte| format!("\\{byte:02X}"))));
    let file = format!("!DIFile(filename: \"{source}\", directory: \"{folder}\")");
    regex!(r#"!DIFile\(filename: "[^"]*\.fir", directory: "[^"]*"\)"#).replace(ir, file).into()
}
