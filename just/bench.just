# Time wasmpi beside MPICH and Open MPI, at scale, across processes and in Chromium
bench: bench-native bench-web

# Time some of it: `native`, `check`, `scale`, `cluster`, or a kernel such as `pingpong`
bench-native *rows: binary (system "mpich" "libmpich-dev" "openmpi-bin" "libopenmpi-dev" "time")
    case " {{ rows }} " in "  " | *" cluster "*) just build-cluster ;; esac
    cargo run --quiet --release -p wasmpi-bench -- {{ rows }}
