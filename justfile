# Run these through ./dev, which installs just and the Rust targets.

set shell := ["bash", "-euo", "pipefail", "-c"]

tools := env("WASMPI_DEV_TOOLS", cache_directory() / "wasmpi-dev")
wasmpi := justfile_directory() / "target/release/wasmpi"
# As host/toolchain/sdk runs it in guest/, or each would build the other's work again.
guest_cargo := "CARGO_TARGET_DIR=../target/guest RUSTC_BOOTSTRAP=1 cargo"
export PATH := tools / "bin" + ":" + env("PATH")

import "just/attributes.just"
import "just/bench.just"
import "just/cluster.just"
import "just/fortran.just"
import "just/fuzz.just"
import "just/release.just"
import "just/web.just"

[private]
default:
    @just --list --unsorted

# Build everything, and run an example on 4 ranks
demo: build
    "{{ wasmpi }}" run -n 4 examples/cached_comm.c

# Build target/release/wasmpi, target/components/ and web/dist/
build: binary build-components build-site

# Build target/release/wasmpi alone
binary:
    @# The whole workspace, so that the tests find wasmtime built with the same features.
    cargo build --release --workspace --bin wasmpi

# Run all tests and linters
test: test-native test-web test-cluster lint

# Run the Rust tests; arguments go to `cargo test`
test-native *args: build install-wasmtime install-flang install-build-systems (system "clang-22" "libclang-dev")
    cargo test --release --workspace {{ args }}

# Run all linters
lint: lint-rust lint-cluster lint-attributes lint-fuzz lint-web

[private]
lint-rust:
    cargo clippy --version >/dev/null && cargo fmt --version >/dev/null || rustup component add clippy rustfmt
    cargo fmt --all --check
    cd guest && cargo fmt --all --check
    WASMPI_SKIP_PAGE=1 cargo clippy --release --workspace --all-targets -- -D warnings
    cd guest && {{ guest_cargo }} clippy --release --workspace -- -D warnings
    cd guest && {{ guest_cargo }} clippy --release --target wasm64-unknown-unknown -Zbuild-std=std,panic_abort \
        -p wasmpi-abi -p wasmpi-fortran-runtime -p wasmpi-heap -p wasmpi-standalone -- -D warnings

# Format the Rust code
format:
    cargo fmt --all
    cargo fmt --manifest-path tests/fuzz/Cargo.toml
    cargo fmt --manifest-path host/composer/Cargo.toml
    cd guest && cargo fmt --all

[private]
install-build-systems: (system "make" "cmake" "ninja-build" "meson" "pkg-config" "autoconf" "automake" "libtool")

# Install those of these Debian packages that are missing
[private]
system +packages:
    #!/usr/bin/env bash
    set -euo pipefail
    if ! command -v apt-get >/dev/null; then
        echo "dev: without apt, install the equivalents of these yourself: {{ packages }}" >&2
        exit 0
    fi
    missing=()
    for package in {{ packages }}; do
        [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || exit 0
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    echo "dev: installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
