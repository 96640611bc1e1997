//! Times wasmpi beside MPICH and Open MPI, and prints Markdown tables. `./dev bench` runs it.
//!
//! Arguments choose rows: `native`, `check`, `scale` or `cluster` for a table, or a kernel's name.

mod contender;
mod plot;

use anyhow::Result;
use contender::{Contender, Job, Sample, take_turns};

/// Ranks, kernel, size and iterations.
const KERNELS: [(u32, &str, u32, u32); 18] = [
    (2, "pingpong", 8, 50_000),
    (2, "pingpong", 65_536, 2_000),
    (2, "pingpong", 4_194_304, 40),
    (2, "stream", 8, 2_000),
    (2, "waitany", 20_000, 1),
    (2, "ring", 1_048_576, 200),
    (2, "allreduce", 1, 50_000),
    (2, "allreduce", 131_072, 100),
    (1, "getattr", 8, 2_000_000),
    (1, "getattr", 1_000, 2_000_000),
    (2, "commdup", 16, 5_000),
    (2, "stencil", 512, 300),
    (64, "allreduce", 1, 100),
    (64, "ring", 8, 300),
    (64, "alltoall", 16, 30),
    (64, "stencil", 1_024, 40),
    (4, "startup", 0, 0),
    (64, "startup", 0, 0),
];

/// MPICH busy-waits, so with more ranks than this a kernel takes it minutes.
const MPICH_RANKS: u32 = 4;

fn main() -> Result<()> {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    for word in &chosen {
        let is_table = ["native", "check", "scale", "cluster"].contains(&word.as_str());
        let is_kernel = KERNELS.iter().any(|row| row.1 == word);
        anyhow::ensure!(is_table || is_kernel, "{word} is no table and no kernel");
    }
    let wants = |name: &str| chosen.is_empty() || chosen.iter().any(|word| word == name);
    let kernels: Vec<_> =
        KERNELS.into_iter().filter(|row| wants("native") || wants(row.1)).collect();
    if !kernels.is_empty() {
        against_native(&kernels)?;
    }
    if wants("check") {
        check()?;
    }
    if wants("scale") {
        scale()?;
    }
    if wants("cluster") {
        cluster()?;
    }
    Ok(())
}

fn against_native(kernels: &[(u32, &str, u32, u32)]) -> Result<()> {
    println!("| Ranks | Kernel | wasmpi | MPICH | Open MPI | Ratio |\n|--:|---|--:|--:|--:|--:|");
    let mut bars = Vec::new();
    for &(ranks, kernel, size, iterations) in kernels {
        let (job, name) = match kernel {
            "startup" => (Job::new("startup", ranks, ""), kernel.to_owned()),
            _ => (
                Job::new("kernels", ranks, &format!("{kernel} {size} {iterations}")),
                format!("{kernel} {size}"),
            ),
        };
        let all = [Contender::Wasmpi, Contender::OpenMpi, Contender::Mpich];
        let contenders = &all[..if ranks <= MPICH_RANKS { 3 } else { 2 }];
        let entries: Vec<_> =
            contenders.iter().map(|&contender| (contender, job.clone())).collect();
        let times: Vec<_> = take_turns(&entries)?.iter().map(|sample| sample.micros).collect();
        let ratio = times[0] / times[1..].iter().copied().fold(f64::MAX, f64::min);
        let [wasmpi, open_mpi, mpich] =
            [0, 1, 2].map(|index| times.get(index).map_or("".into(), |&micros| time(micros)));
        println!("| {ranks} | {name} | {wasmpi} | {mpich} | {open_mpi} | {} |", figure(ratio));
        bars.push((format!("{name}, {ranks} rank{}", if ranks == 1 { "" } else { "s" }), ratio));
    }
    println!();
    Ok(std::fs::write("target/bench/ratios.svg", plot::ratios(&bars))?)
}

fn check() -> Result<()> {
    println!("| Kernel | Plain | `--check` | Time ratio | Memory ratio |\n|---|--:|--:|--:|--:|");
    for (kernel, size, iterations) in [("stencil", 512, 100), ("pingpong", 8, 5_000)] {
        let job = Job::new("kernels", 2, &format!("{kernel} {size} {iterations}"));
        let [plain, checked] = pair([(Contender::Wasmpi, job.clone()), (Contender::Checked, job)])?;
        println!(
            "| {kernel} {size} | {} | {} | {} | {} |",
            time(plain.micros),
            time(checked.micros),
            figure(checked.micros / plain.micros),
            figure(checked.kib / plain.kib)
        );
    }
    println!();
    Ok(())
}

fn scale() -> Result<()> {
    println!(
        "| Kernel | 1,000 ranks | 10,000 ranks | Growth | Memory a rank, at 1,000 | At 10,000 |\n|---|--:|--:|--:|--:|--:|"
    );
    for kernel in ["startup", "allreduce", "dup", "split"] {
        let job = |ranks| match kernel {
            "startup" => Job::new("startup", ranks, ""),
            _ => Job::new("scale", ranks, &format!("{kernel} 20")),
        };
        let [few, many] = pair([1_000, 10_000].map(|ranks| (Contender::Wasmpi, job(ranks))))?;
        let (growth, kib) = (many.micros / few.micros, [few.kib / 1e3, many.kib / 1e4]);
        println!(
            "| {kernel} | {} | {} | {growth:.1} | {:.0} KiB | {:.0} KiB |",
            time(few.micros),
            time(many.micros),
            kib[0],
            kib[1]
        );
    }
    let backlog = |queued| (Contender::Wasmpi, Job::new("scale", 3, &format!("backlog {queued}")));
    let [empty, full] = pair([0, 100_000].map(backlog))?.map(|sample| time(sample.micros));
    println!("\nA message takes {empty} past an empty queue, and {full} past 100,000 others.\n");
    Ok(())
}

fn cluster() -> Result<()> {
    println!(
        "| Between two processes | wasmpi over MPICH | MPICH | Difference | Ratio |\n|---|--:|--:|--:|--:|"
    );
    for (size, iterations) in [(8, 50_000), (4_194_304, 40)] {
        let job = Job::new("kernels", 2, &format!("pingpong {size} {iterations}"));
        let [ours, native] = pair([(Contender::Cluster, job.clone()), (Contender::Mpich, job)])?
            .map(|sample| sample.micros);
        println!(
            "| pingpong {size} | {} | {} | {} | {} |",
            time(ours),
            time(native),
            time(ours - native),
            figure(ours / native)
        );
    }
    println!();
    Ok(())
}

fn pair(entries: [(Contender, Job); 2]) -> Result<[Sample; 2]> {
    take_turns(&entries).map(|samples| [samples[0], samples[1]])
}

/// A number with three significant digits.
fn figure(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}

fn time(micros: f64) -> String {
    match micros.abs() {
        ..0.1 => format!("{} ns", figure(micros * 1e3)),
        ..1e3 => format!("{} µs", figure(micros)),
        ..1e6 => format!("{} ms", figure(micros / 1e3)),
        _ => format!("{} s", figure(micros / 1e6)),
    }
}
