//! Repairs to flang's own IR, in MLIR's generic syntax, where it goes wrong on a 32-bit target.
//! There its `index` type, in which it counts loops, has 32 bits.

/// flang gives the last extent of `a(*)` 64 bits on any target, and then fails to use it. The
/// constant that the operation stands for does not have this fault.
const ASSUMED_SIZE: (&str, &str) =
    (r#"= "fir.assumed_size_extent"()"#, r#"= "arith.constant"() <{value = -1 : index}>"#);

/// The runtime's function that ends the program if a number does not fit an `index`.
const CHECK: &str = "_FortranACheckLoopBound";

/// How many operations may lie between the bound of a loop and the loop.
const REACH: usize = 100;

/// Whether a DO loop has a variable of 64 bits or more. flang must then be told to count in that
/// variable's type, with `-no-structured-fir`.
pub fn has_wide_loop(fir: &str) -> bool {
    regex!(r#""fir\.do_loop"\(.*\n\s*\^bb0\(%\w+: index[^%\n]*%\w+: i(64|128)\b"#).is_match(fir)
}

/// The check for a line that narrows the bound of an implied DO or a DO CONCURRENT.
fn bound_check(line: &str, following: &[&str]) -> Option<String> {
    let narrowing = regex!(r#"^\s*(%\d+) = "fir\.convert"\((%\d+)\) : \(i64\) -> index(.*)"#);
    let (_, [narrow, wide, place]) = narrowing.captures(line)?.extract();
    let counts_with_it = |line: &&str| {
        let operation =
            regex!(r#""(?:fir\.do_loop|fir\.do_concurrent\.loop|arith\.addi)"\(([^)]*)\)"#);
        operation.captures(line).is_some_and(|found| found[1].split(", ").any(|it| it == narrow))
    };
    (following.iter().take(REACH).any(counts_with_it))
        .then(|| format!("\"fir.call\"({wide}) <{{callee = @{CHECK}}}> : (i64) -> (){place}\n"))
}

pub fn repair(fir: &str) -> String {
    let fir = fir.replace(ASSUMED_SIZE.0, ASSUMED_SIZE.1);
    let (lines, mut repaired, mut has_checks) = (Vec::from_iter(fir.lines()), String::new(), false);
    for (index, line) in lines.iter().enumerate() {
        if line.ends_with("-> index") || line.contains("-> index loc(") {
            let check = bound_check(line, &lines[index + 1..]);
            has_checks |= check.is_some();
            repaired.extend(check);
        } else if has_checks && line.starts_with("})") {
            // The end of the module.
            repaired += &format!("func.func private @{CHECK}(i64) attributes {{fir.runtime}}\n");
        }
        repaired.extend([line, "\n"]);
    }
    repaired
}

/// LLVM IR that was made from a `.fir` file names that file in its line tables. Returns it with
/// `source`, compiled in `folder`, in that place.
pub fn name_source(ir: &str, source: &str, folder: &str) -> String {
    let [source, folder] = [source, folder]
        .map(|name| String::from_iter(name.bytes().map(|byte| format!("\\{byte:02X}"))));
    let file = format!("!DIFile(filename: \"{source}\", directory: \"{folder}\")");
    regex!(r#"!DIFile\(filename: "[^"]*\.fir", directory: "[^"]*"\)"#).replace(ir, file).into()
}
