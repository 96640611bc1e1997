# Build target/cluster/wasmpi, which can span machines, against MPICH or the MPI that MPICC names
build-cluster: (system "libclang-dev" "pkg-config")
    #!/usr/bin/env bash
    set -euo pipefail
    if [ -z "${MPICC:-}" ]; then
        command -v mpicc >/dev/null || just system mpich libmpich-dev
        MPICC=$(command -v mpicc.mpich || command -v mpicc)
    fi
    mkdir -p target/cluster
    # mpi-sys does not notice by itself that MPICC has changed.
    [ "$(cat target/cluster/mpicc 2>/dev/null)" = "$MPICC" ] || cargo clean --quiet --release -p mpi-sys
    echo "$MPICC" >target/cluster/mpicc
    # In the usual target folder, so that wasmtime is not built again; the default build is put back.
    MPICC=$MPICC cargo build --release --workspace --bin wasmpi --features wasmpi/cluster
    cp --remove-destination "{{ wasmpi }}" target/cluster/wasmpi
    just binary

# Run jobs across 2 and 3 processes of MPICH
test-cluster *args: (system "mpich" "libmpich-dev") install-flang build-cluster
    cargo test --release --workspace --test cluster -- --test-threads 1 {{ args }}

[private]
lint-cluster: (system "mpich" "libmpich-dev" "libclang-dev" "pkg-config")
    MPICC=$(command -v mpicc.mpich) cargo clippy --release --workspace --features wasmpi/cluster -- -D warnings
