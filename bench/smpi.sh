#!/usr/bin/env bash
# Runs patterns.c under `wasmpi run --machine` and under SimGrid's SMPI (Debian: libsimgrid-dev), on
# one network and with the same algorithms. Prints both simulated times, and the processor time that
# each simulator took. Usage: bench/smpi.sh [RANKS...]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
wasmpi=${WASMPI:-$root/target/release/wasmpi}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$wasmpi" cc -O2 "$root/bench/programs/patterns.c" -o patterns.wasm
smpicc -O2 "$root/bench/programs/patterns.c" -o patterns
machine=$root/tests/fixtures/machine-v1.toml
# A route has two links.
cat > platform.xml <<'XML'
<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="c" prefix="n" suffix="" radical="0-1023" speed="2Gf" bw="125MBps" lat="25us"
           sharing_policy="SPLITDUPLEX"/>
</platform>
XML
seq -f 'n%g' 0 1023 > hosts
# Latency plus length over bandwidth, with none of SMPI's corrections for TCP, and eager to 16 KiB.
plain=(--cfg=network/model:CM02 --cfg=network/crosstraffic:0 --cfg=network/TCP-gamma:1e12
    --cfg=smpi/simulate-computation:no --cfg=smpi/async-small-thresh:16385
    --cfg=smpi/send-is-detached-thresh:16385 --cfg=smpi/barrier:ompi_recursivedoubling
    --log=root.thres:error)

# Prints what the command does, and then its processor time.
timed() {
    local TIMEFORMAT='%U %S'
    { time "$@" 2> /dev/null; } 2>&1 | xargs | awk '{ print $1, $2 + $3 }'
}

# Compiles to native code.
"$wasmpi" run --machine "$machine" patterns.wasm barrier 0 1 > /dev/null
printf '%-10s %7s %5s %12s %12s %7s %9s %9s\n' pattern bytes ranks wasmpi SMPI error 'own time' "SMPI's"
for ranks in ${@:-16 64 256}; do
    while read -r name bytes turns algorithm; do
        own=$(timed "$wasmpi" run -n "$ranks" --machine "$machine" patterns.wasm "$name" "$bytes" "$turns")
        theirs=$(timed smpirun -np "$ranks" -platform platform.xml -hostfile hosts "${plain[@]}" \
            ${algorithm:+--cfg=smpi/$name:$algorithm} ./patterns "$name" "$bytes" "$turns")
        echo "$name $bytes $ranks $own $theirs" | awk '{
            printf "%-10s %7d %5d %12.6f %12.6f %+6.1f%% %8.2fs %8.2fs\n",
                $1, $2, $3, $4, $6, 100 * ($4 / $6 - 1), $5, $7 }'
    done <<'CASES'
relay 8 10
relay 262144 2
funnel 65536 1
pairs 262144 5
halo 1024 20
halo 65536 5
barrier 0 10
bcast 8 1 binomial_tree
bcast 262144 1 scatter_rdb_allgather
allreduce 8 10 rdb
allreduce 262144 1 rab_rdb
allgather 1024 1 rdb
alltoall 1024 1 basic_linear
CASES
done
