//! Prints one of the files that are generated from the table.

use std::process::ExitCode;

use wasmpi_table::generate;

fn main() -> ExitCode {
    let text = match std::env::args().nth(1).as_deref() {
        Some("header") => generate::header(),
        Some("forwarders") => generate::forwarders(),
        Some("entries") => generate::entries(),
        Some("completions") => generate::completions(),
        Some("support") => generate::support(),
        _ => {
            eprintln!("usage: wasmpi-table header|forwarders|entries|completions|support");
            return ExitCode::FAILURE;
        }
    };
    print!("{text}");
    ExitCode::SUCCESS
}
