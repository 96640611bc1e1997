//! Fortran programs, built by `wasmpi fortran`. The programs that check the bindings themselves
//! are in tests/programs/fortran.

use std::collections::BTreeSet;
use std::fs;
use std::iter::repeat;
use std::path::Path;
use std::process::Command;

use tempfile::{TempDir, tempdir};
use wasmpi_tests::{Ran, entries, ran, repository, wasmpi};

/// What every program that is compared with gfortran gets on its command line.
const ARGUMENTS: [&str; 2] = ["one", "second argument"];

fn sources(names: &[impl AsRef<str>]) -> Vec<String> {
    names.iter().map(|name| repository(name.as_ref()).display().to_string()).collect()
}

/// Runs `wasmpi fortran` in `folder`, and fails unless it succeeds without a word.
fn build(folder: &Path, args: &[impl AsRef<std::ffi::OsStr>]) {
    let built = ran(wasmpi().current_dir(folder).arg("fortran").args(args));
    assert!(built.code == 0 && built.stderr.is_empty(), "{}", built.stderr);
}

fn run(folder: &Path, args: &[&str]) -> Ran {
    ran(wasmpi().current_dir(folder).arg("run").args(args))
}

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// Without optimization flang calls its runtime for much that it otherwise expands in line.
const WASM64: &[[&str; 2]] = &[["-m64", "-O0"], ["-m64", "-O2"]];
const BOTH: &[[&str; 2]] = &[["-m64", "-O0"], ["-m64", "-O2"], ["-m32", "-O2"]];

fn agrees_with_gfortran(files: &[impl AsRef<str>], builds: &[[&str; 2]]) {
    let (folder, files) = (tempdir().unwrap(), sources(files));
    let folder = folder.path();
    let lenient = ["-w", "-ffree-line-length-none", "-fallow-argument-mismatch", "-o", "native"];
    let built = ran(Command::new("gfortran").current_dir(folder).args(lenient).args(&files));
    assert_eq!(built.code, 0, "{}", built.stderr);
    let expected = ran(Command::new(folder.join("native")).current_dir(folder).args(ARGUMENTS));
    assert!(expected.stdout.lines().count() > 5, "{expected:?}");
    for flags in builds {
        build(folder, &[&files[..], &flags.map(String::from), &["-w".into()]].concat());
        let found = run(folder, &[&["-n", "1", "a.out"], &ARGUMENTS[..]].concat());
        for (found, expected) in found.stdout.lines().zip(expected.stdout.lines()) {
            assert_eq!(found, expected, "with {flags:?}");
        }
        assert_eq!(
            (&found.stdout, found.code),
            (&expected.stdout, expected.code),
            "{}",
            found.stderr
        );
    }
}

#[test]
fn the_runtime_prints_what_gfortran_prints() {
    for program in entries("tests/fortran/runtime") {
        // What only wasm32 rewrites.
        let is_rewritten = program.ends_with("wide_loops.f90") || program.ends_with("objects.f90");
        agrees_with_gfortran(&[&program], if is_rewritten { BOTH } else { WASM64 });
    }
}

#[test]
fn what_differs_from_x86_gives_gfortrans_results() {
    let [main, procedures, c] =
        ["main.f", "procedures.f", "in_c.c"].map(|name| format!("tests/fortran/traps/{name}"));
    agrees_with_gfortran(&[&main, &procedures, &c], BOTH);
}

#[test]
fn what_needs_linux_gives_gfortrans_results() {
    agrees_with_gfortran(&entries("tests/fortran/linux"), WASM64);
}

#[test]
fn default_integers_serve_as_addresses_with_a_warning() {
    let files = sources(&["tests/fortran/kinds/addresses.F90", "tests/fortran/kinds/callbacks.f"]);
    let (folder, text) = (tempdir().unwrap(), fs::read_to_string(&files[0]).unwrap());
    let marked = (1..).zip(text.lines()).filter(|it| it.1.ends_with("!W")).map(|it| it.0);
    let marked = BTreeSet::from_iter(marked);
    for flags in
        [["-m64", "-O0", "-DHEADER"], ["-m64", "-O2", "-DMODULE"], ["-m32", "-O2", "-DMODULE"]]
    {
        let compiled =
            ran(wasmpi().current_dir(&folder).args(["fortran", "-c"]).args(flags).args(&files));
        assert_eq!(compiled.code, 0, "{}", compiled.stderr);
        let warnings = compiled.stderr.lines().filter(|line| line.ends_with("not portable"));
        let line_of =
            |warning: &str| warning.split_once("addresses.F90:")?.1.split(':').next()?.parse().ok();
        let warned: BTreeSet<u32> = warnings.filter_map(line_of).collect();
        assert!(
            if flags[0] == "-m32" { warned.is_empty() } else { warned == marked },
            "{}",
            compiled.stderr
        );
        // The objects say which target they are for.
        let target = &flags[..usize::from(flags[0] == "-m64")];
        build(folder.path(), &[target, &["addresses.o", "callbacks.o"]].concat());
        let found = run(folder.path(), &["-n", "2", "a.out"]);
        assert_eq!((found.stdout.as_str(), found.code), ("ok\n", 0), "{flags:?}: {}", found.stderr);
    }
}

#[test]
fn a_program_that_mixes_the_kinds_of_its_own_addresses_is_built_for_wasm32() {
    let program = "integer :: offsets(2) = -3
        call show(offsets(1))
        contains
        subroutine show(offset); use mpi; integer(MPI_ADDRESS_KIND) offset; print '(i0)', offset; end
        end";
    let folder = folder_with(&[("mixed.f90", program)]);
    let found = run(folder.path(), &["mixed.f90"]);
    let warned = ["mixed.f90:2", "not portable"].iter().all(|it| found.stderr.contains(it));
    assert!(found.stdout == "-3\n" && warned, "{found:?}");
    let asked = ran(wasmpi().current_dir(&folder).args(["fortran", "-m64", "mixed.f90"]));
    assert!(asked.code != 0 && asked.stderr.contains("with -m32"), "{asked:?}");
}

/// The file's name and the line that ends in `!MARK`, as messages give them.
fn marked_place(path: &str, mark: impl std::fmt::Display) -> String {
    let text = fs::read_to_string(path).unwrap();
    let line = text.lines().position(|line| line.ends_with(&format!(" !{mark}"))).unwrap();
    format!("{}:{}", path.rsplit('/').next().unwrap(), line + 1)
}

#[test]
fn files_that_disagree_on_an_address_do_not_link_and_run_right_as_one_command() {
    let files =
        sources(&["tests/fortran/kinds/mixed_main.F90", "tests/fortran/kinds/mixed_parts.F90"]);
    let folder = tempdir().unwrap();
    let fortran = |args: &[&str]| ran(wasmpi().current_dir(&folder).arg("fortran").args(args));
    for case in 1..=11 {
        let (define, place) = (format!("-DCASE={case}"), marked_place(&files[0], case));
        let names_it = |text: &str| text.contains(&place) && text.contains("-m32");
        let built = fortran(&[&define, &files[0], &files[1]]);
        assert!(
            built.code == 0 && names_it(&built.stderr) && built.stderr.contains("not portable"),
            "{case}: {built:?}"
        );
        assert_eq!(run(folder.path(), &["-n", "1", "a.out"]).stdout, "ok\n", "{case}");
        if [1, 7].contains(&case) {
            assert_eq!(fortran(&["-c", &define, &files[0], &files[1]]).code, 0);
            let linked = fortran(&["mixed_main.o", "mixed_parts.o", "-o", "apart"]);
            assert!(linked.code != 0 && names_it(&linked.stderr), "{case}: {linked:?}");
            assert!(!folder.path().join("apart").exists());
        }
    }
}

#[test]
fn kinds_that_meet_as_they_may_on_x86_stay_on_wasm64() {
    let files =
        sources(&["tests/fortran/kinds/portable.f90", "tests/fortran/kinds/mixed_parts.F90"]);
    let folder = tempdir().unwrap();
    let built = ran(wasmpi().current_dir(&folder).args(["fortran", "-O2"]).args(&files));
    let remarks =
        Vec::from_iter(built.stderr.lines().filter(|line| line.contains("portable.f90:")));
    let place = marked_place(&files[0], "W");
    assert!(built.code == 0 && matches!(remarks[..], [only] if only.contains(&place)), "{built:?}");
    let found = run(folder.path(), &["-n", "2", "a.out"]);
    assert_eq!((found.stdout.as_str(), found.code), ("ok\n", 0), "{}", found.stderr);
}

#[test]
fn a_datatype_that_puts_an_address_on_a_default_integer_ends_the_program() {
    let (folder, files) = (tempdir().unwrap(), sources(&["tests/fortran/kinds/datatypes.f90"]));
    build(folder.path(), &["-O2", "-w", &files[0]]);
    build(folder.path(), &["-m32", "-w", &files[0], "-o", "narrow"]);
    for case in 0..=8 {
        let run =
            |program| run(folder.path(), &[&["-n", "2", program], &vec!["x"; case][..]].concat());
        let (found, place) = (run("a.out"), marked_place(&files[0], case));
        assert!(
            found.code == 2 && ["-m32", &place].iter().all(|it| found.stderr.contains(it)),
            "{found:?}"
        );
        assert_eq!(run("narrow").code, 0);
    }
}

#[test]
fn a_source_in_utf_16_gets_one_message() {
    let folder = folder_with(&[("main.f90", "include 'wide.f90'\nend")]);
    let units = || "print *, 1\r\n".encode_utf16();
    let marked = Vec::from_iter([0xfeff].into_iter().chain(units()).flat_map(u16::to_le_bytes));
    for (bytes, source) in
        [(marked, "wide.f90"), (units().flat_map(u16::to_be_bytes).collect(), "main.f90")]
    {
        fs::write(folder.path().join("wide.f90"), bytes).unwrap();
        let built = ran(wasmpi().current_dir(&folder).args(["fortran", source]));
        let is_named = built.stderr.contains("wide.f90 is in UTF-16");
        assert!(built.code != 0 && is_named && built.stderr.lines().count() == 1, "{built:?}");
    }
}

#[test]
fn an_address_that_does_not_fit_is_never_cut_short() {
    let program = "use mpi
        logical found; integer(MPI_ADDRESS_KIND) :: far = 2_8**40
        call MPI_Init(ierror); which = command_argument_count()
        call MPI_Type_create_resized(MPI_REAL, far, far, large, ierror)
        call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, far, ierror)
        call MPI_Comm_set_attr(MPI_COMM_SELF, key, far, ierror)
        if (which == 0) call MPI_Comm_get_attr(MPI_COMM_SELF, key, n, found, ierror)
        if (which == 1) call MPI_Type_extent(large, n, ierror)
        if (which == 2) call MPI_Type_contiguous(far, MPI_REAL, n, ierror)
        if (which == 3) n = MPI_Aint_add(far, 0)
        print *, n
        end";
    let folder = folder_with(&[("far.f90", program)]);
    build(folder.path(), &["-m64", "-w", "far.f90"]);
    for which in 0..4 {
        let found = run(folder.path(), &[&["a.out"], &vec!["x"; which][..]].concat());
        let parts = ["1099511627776 does not fit", &format!("far.f90:{}", 7 + which)];
        assert!(found.code == 2 && parts.iter().all(|it| found.stderr.contains(it)), "{found:?}");
    }
}

#[test]
fn an_address_has_eight_bytes() {
    let (folder, files) = (tempdir().unwrap(), sources(&["tests/fortran/kinds/address_kind.f90"]));
    build(folder.path(), &["-m64", &files[0]]);
    assert_eq!(run(folder.path(), &["-n", "2", "a.out"]).stdout, "8 1099511627781 T\n");
}

#[test]
fn strings_pass_between_c_and_bind_c_procedures() {
    agrees_with_gfortran(
        &["tests/fortran/traps/strings.f90", "tests/fortran/traps/strings.c"],
        BOTH,
    );
}

#[test]
fn attributes_pass_between_c_and_fortran() {
    let folder = tempdir().unwrap();
    let files = sources(&["tests/fortran/mixed/attributes.f90", "tests/fortran/mixed/in_c.c"]);
    for target in ["-m64", "-m32"] {
        build(folder.path(), &[target, &files[0], &files[1]]);
        let found = run(folder.path(), &["-n", "1", "a.out"]);
        assert_eq!((found.stdout.as_str(), found.code), ("ok\n", 0), "{}", found.stderr);
    }
}

#[test]
fn objects_modules_and_archives_are_built_apart() {
    let folder = folder_with(&[
        (
            "grüße mod.F90",
            "\u{feff}module greeting\r\ncontains\r\nsubroutine greet\r\nprint *, N\r\nend\r\nend\r\n",
        ),
        ("main.f90", "use greeting\ncall greet\nend\n"),
    ]);
    let folder = folder.path();
    fs::create_dir(folder.join("modules")).unwrap();
    for flags in [["-J", "modules"], ["-module-dirmodules", "-fallow-argument-mismatch"]] {
        build(folder, &[&["-c", "-DN=5", "grüße mod.F90"][..], &flags].concat());
    }
    let archive = ["ar", "rcs", "libgreeting.a", "grüße mod.o"];
    assert_eq!(ran(wasmpi().current_dir(folder).args(archive)).code, 0);
    build(folder, &["-Imodules", "main.f90", "-L.", "-lgreeting", "-o", "main.wasm"]);
    assert_eq!(run(folder, &["-n", "1", "main.wasm"]).stdout.trim(), "5");
}

#[test]
fn a_module_for_wasm32_makes_its_users_so() {
    let folder = folder_with(&[
        ("old.f90", "module old\nuse mpi\nend"),
        ("main.f90", "use old\nprint '(i0)', MPI_ADDRESS_KIND\nend"),
    ]);
    build(folder.path(), &["-m32", "-c", "old.f90"]);
    let compiled = ran(wasmpi().current_dir(&folder).args(["fortran", "-c", "main.f90"]));
    assert!(compiled.code == 0 && compiled.stderr.contains("with -m32"), "{compiled:?}");
    build(folder.path(), &["main.o", "old.o"]);
    assert_eq!(run(folder.path(), &["a.out"]).stdout, "4\n");
}

#[test]
fn running_a_source_follows_its_includes_and_leaves_no_files() {
    let program = "module m\ninclude 'size.inc'\nend\nuse m\nprint '(i0)', n\nend\n";
    let folder = folder_with(&[("main.f90", program)]);
    for size in ["1", "2"] {
        fs::write(folder.path().join("size.inc"), format!("parameter (n={size})\n")).unwrap();
        assert_eq!(run(folder.path(), &["-n", "1", "main.f90"]).stdout.trim(), size);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn macros_come_through_wp_and_a_file_may_be_named_like_a_stream() {
    let program = "open (6, file='stdout')\n#ifdef BIG\nprint '(a)', 'big'\n#endif\nend\n";
    let folder = folder_with(&[("main.F90", program)]);
    build(folder.path(), &["-Wp,-DBIG", "main.F90"]);
    assert_eq!(run(folder.path(), &["a.out"]).stdout, "");
    assert_eq!(fs::read_to_string(folder.path().join("stdout")).unwrap(), "big\n");
}

#[test]
fn a_buffer_with_gaps_cannot_be_attached() {
    for call in ["Buffer_attach(", "Comm_attach_buffer(MPI_COMM_SELF, "] {
        let program =
            format!("use mpi_f08\nreal a(800)\ncall MPI_Init()\ncall MPI_{call}a(::2), 1600)\nend");
        let ended = run(folder_with(&[("main.f90", &program)]).path(), &["main.f90"]);
        assert!(ended.code != 0 && ended.stderr.contains("not contiguous"), "{ended:?}");
    }
}

#[test]
fn reports_name_fortran_lines() {
    let program = "use mpi
        character(1) :: fault
        real(8), allocatable :: a(:)
        call MPI_Init(ierror)
        call MPI_Comm_rank(MPI_COMM_WORLD, me, ierror)
        call get_command_argument(1, fault)
        print *, 'before'
        if (fault == 'd') call MPI_Recv(x, 1, MPI_REAL, 1 - me, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
        if (fault == 'e') call MPI_Send(x, 1, MPI_REAL, 7, 0, MPI_COMM_WORLD, ierror)
        if (fault == 'r') read (fault, *) x
        if (fault == 'm') allocate (a(2_8**29 + me))
        if (fault == 'n') a(me + 1) = 1
        end";
    let folder = folder_with(&[("wrong.f90", program)]);
    build(folder.path(), &["-m64", "-O2", "wrong.f90"]);
    for (fault, words, line) in [
        ("d", "deadlock", 8),
        ("e", "MPI_ERR_RANK", 9),
        ("r", "not a real", 10),
        ("m", "no memory", 11),
        ("n", "null pointer", 12),
    ] {
        let found = run(folder.path(), &["-n", "2", "a.out", fault]);
        let names_it =
            found.stderr.contains(words) && found.stderr.contains(&format!("wrong.f90:{line}"));
        assert!(found.code != 0 && found.stdout.contains("before") && names_it, "{found:?}");
    }
}

#[test]
fn on_wasm32_a_bound_beyond_32_bits_is_never_cut_short() {
    let statements = [
        "allocate (a(far:far + 3))",
        "p(far:) => t",
        "p(far:far + 3) => t",
        "any(far:) => t",
        "call shifted(t, far)",
        "t(1:4:far) = 1",
        "t(1:4:huge(which) - which + 7) = 1",
        "forall (i = far:far + 3) t(i - far + 1) = real(i)",
        "forall (i = 1:far:far / 2) t(i / far + 1) = 1",
        "forall (j = 1:2, i = far:far + 3) u(j, i - far + 1) = real(i)",
        "forall (j = 1:2); forall (i = far:far + 3) u(j, i - far + 1) = real(i); end forall",
        "forall (j = 1:2); forall (i = 1:4:far * j) u(j, i) = 1; end forall",
        "forall (j = 1:2); forall (i = len(repeat('a', j)):far) u(j, i) = 1; end forall",
        "forall (j = 2000000000:-2000000000 - which) t(j) = 1",
        "forall (j = 1:2); forall (k = 2000000000:-2000000000 - j) u(j, k) = 1; end forall",
        "forall (i = vast:vast + 3) t(i) = 1",
        "do concurrent (i = far:far + 3); t(i - far + 1) = 1; end do",
        "print *, (i, i = 1, far)",
        "print *, reshape(t, [far, 0_8])",
        "print *, [(i, i = far, far + 3)]",
        "do j = -2000000000, 2000000000 + which, 1000000000; t = t + 1; end do",
    ];
    let mut program = "subroutine shifted(x, far)\ninteger(8) far\nreal x(far:far + 3)
        print *, lbound(x, kind=8)\nend
        real, allocatable :: a(:); real, pointer :: p(:); real, target :: t(4) = [1, 2, 3, 4]
        class(*), pointer :: any(:); integer(8) :: far, i; integer :: which
        real u(2, 4); integer(16) vast
        which = command_argument_count(); far = 2_8**33 + which; vast = 2_16**64 + which\n"
        .to_owned();
    let first_line = program.lines().count() + 1;
    for (which, statement) in (1..).zip(statements) {
        program += &format!("if (which == {which}) then; {statement}; end if\n");
    }
    program += "allocate (a(far:far + 3), stat=j)
        print '(l1, 6i2)', j /= 0, int(cshift(t(:3), far)), int(eoshift(t(:3), far))\nend";
    let folder = folder_with(&[("far.f90", &program)]);
    for level in ["-O0", "-O2"] {
        build(folder.path(), &["-m32", level, "far.f90"]);
        assert_eq!(run(folder.path(), &["a.out"]).stdout, "T 3 1 2 0 0 0\n");
        for (index, statement) in statements.iter().enumerate() {
            let found = run(folder.path(), &[&["a.out"], &vec!["x"; index + 1][..]].concat());
            let place = format!("far.f90:{}", first_line + index);
            let named = found.stderr.contains(&place) || statement.starts_with("call");
            let refused = found.code == 2 && found.stderr.contains("must fit in 32 bits");
            assert!(refused && named, "{statement} at {level}: {found:?}");
        }
    }
}

#[test]
fn a_loop_that_crashes_the_vectorizer_is_compiled_without_it() {
    let program = "type point; integer x, y, z; end type
        type(point) grid(30, 40, 50), moved(30, 40, 50); integer shifts(30, 50)
        grid = point(0, 0, 0); grid(:, 2, :)%y = 7; shifts = command_argument_count() + 1
        moved = cshift(grid, shifts, 2); print '(3i2)', moved(5, :3, 2)%y; end";
    let folder = folder_with(&[("shift.f90", program)]);
    let found = run(folder.path(), &["shift.f90"]);
    assert_eq!((found.stdout.as_str(), found.code), (" 7 0 0\n", 0), "{found:?}");
}

#[test]
fn a_loop_nest_with_checked_bounds_compiles() {
    let source = "module grid
        real(8), allocatable :: a(:, :, :, :), b(:, :, :, :); integer low, high
        end
        subroutine sweep; use grid
        do k = 1, high; do j = low, high; do i = low, high
          a(1, i, j, k) = b(4, i, j, k); w = b(4, i, j, k) / b(1, i, j, k)
          a(2, i, j, k) = b(2, i, j, k) * w; a(3, i, j, k) = b(3, i, j, k) * w
          a(4, i, j, k) = b(4, i, j, k) * w + b(5, i, j, k); a(5, i, j, k) = b(5, i, j, k) * w
        end do; end do; end do
        end";
    let folder = folder_with(&[("nest.f90", source)]);
    for target in ["-m64", "-m32"] {
        build(folder.path(), &[target, "-O2", "-c", "nest.f90"]);
    }
}

#[test]
fn a_common_block_has_its_largest_size_whatever_links_it() {
    let folder = folder_with(&[
        ("small.f90", "subroutine first(j)\ncommon /b/ i, /c/ k\nj = i + k\nend"),
        ("large.f90", "subroutine fill\ncommon /b/ m(1000)\ndo i = 1, 1000\nm(i) = 7\nend do\nend"),
        (
            "main.c",
            "void fill_(void), first_(int *);\nint main() { int j; fill_(); first_(&j); return j; }",
        ),
    ]);
    for target in ["-m64", "-m32"] {
        build(folder.path(), &[target, "-c", "small.f90", "large.f90"]);
        let link = ["cc", target, "-s", "main.c", "small.o", "large.o"];
        assert_eq!(ran(wasmpi().current_dir(&folder).args(link)).code, 0);
        assert_eq!(run(folder.path(), &["a.out"]).code, 7);
    }
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let trampoline = "subroutine s(n)\ncall t(inner)\ncontains\nsubroutine inner\nn = 1\nend\nend";
    let defined_io = "module m\ntype t\ncontains\nprocedure w\ngeneric :: write(unformatted) => w\nend type\n\
        contains\nsubroutine w(x, u, s, text)\nclass(t), intent(in) :: x\ninteger, intent(in) :: u\n\
        integer, intent(out) :: s\ncharacter(*), intent(inout) :: text\nend\nend";
    let wide_counts = "use mpi\ninteger(8) n(2)\ncall mpi_reduce_scatter(x, y, n, 0, 0, 0, i)\nend";
    let small_data = "block data\ncommon /b/ i\ndata i /1/\nend";
    let on_wasm64: &[(&str, &str, &str)] = &[
        (trampoline, "", "a.f90:2: error: passing on the internal procedure `inner`"),
        ("real(16) q\nend", "", "REAL(KIND=16) is not an enabled type"),
        ("real(2) h\nread *, x\nh = x\nend", "", "a.f90:3: error: REAL or COMPLEX of a kind"),
        ("character(3, 4) s\nprint *, trim(s)\nend", "", "a.f90:2: error: CHARACTER of a kind"),
        ("call execute_command_line('ls')\nend", "", "a.f90:1: error: running a command"),
        ("use ieee_exceptions\nlogical l\ncall ieee_get_flag(ieee_overflow, l)\nend", "", "IEEE"),
        (defined_io, "", "defined input and output"),
        ("include 'mpif.h'\ncall mpi_barrier(0)\nend", "", "a.f90:2: error: MPI_BARRIER takes 2"),
        (wide_counts, "", "a.f90:3: error: MPI_REDUCE_SCATTER takes INTEGER(KIND=4)"),
        ("structure /s/\ninteger i\nend structure\nrecord /s/ r\nr.i = 1\nend", "", "STRUCTURE is"),
        ("common /b/ i, j\nj = 1\nend", small_data, "COMMON /b/ has 4 bytes"),
    ];
    let on_wasm32: &[(&str, &str, &str)] = &[
        ("call s(1)\nend", "subroutine s(i, j)\nend", "a call must agree with its procedure"),
        ("real a(2_8**33:2_8**33)\nprint *, a\nend", "", "a.f90:1: error: a bound or a stride"),
    ];
    let cases = on_wasm64.iter().zip(repeat("-m64")).chain(on_wasm32.iter().zip(repeat("-m32")));
    for ((first, second, message), target) in cases {
        let folder = folder_with(&[("a.f90", first), ("b.f90", second)]);
        let files = &["a.f90", "b.f90"][..1 + usize::from(!second.is_empty())];
        let built = ran(wasmpi().current_dir(&folder).args(["fortran", target]).args(files));
        assert!(built.code != 0 && built.stderr.contains(message), "{first}\n{}", built.stderr);
        assert!(!folder.path().join("a.out").exists(), "{first}");
    }
}

#[test]
fn without_flang_the_command_says_how_to_get_it() {
    let folder = folder_with(&[("a.f90", "end")]);
    let mut command = wasmpi();
    let built =
        ran(command.current_dir(&folder).env("WASMPI_FLANG", "missing").args(["fortran", "a.f90"]));
    assert!(built.code != 0 && built.stderr.contains("apt install flang-22"), "{}", built.stderr);
}
