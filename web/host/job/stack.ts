// Reads code offsets from `Error.stack`, the only backtrace that a browser gives.
import type { MainModule } from "../../generated/engine";

/** Enough for the host's own frames and the library's, and then the user's. */
const CALL_FRAMES = 48;
/** A trap's trace is taken whole, so that runaway recursion shows where it began. */
const TRAP_FRAMES = { taken: 100_000, innermost: 2000, outermost: 50 };

const FRAME = /wasm-function\[(\d+)\]:0x([\da-f]+)/g;

Error.stackTraceLimit = TRAP_FRAMES.taken;

export function stackHere(module: MainModule): Uint32Array {
  Error.stackTraceLimit = CALL_FRAMES;
  const here = new Error();
  Error.stackTraceLimit = TRAP_FRAMES.taken;
  return stackOf(here, module);
}

/** The offsets of the frames that are in `module`, innermost first. */
export function stackOf(error: Error, module: MainModule): Uint32Array {
  const offsets: number[] = [];
  for (const [, index, offset = ""] of error.stack?.matchAll(FRAME) ?? []) {
    const original = module.locate(Number(index), parseInt(offset, 16));
    if (original !== undefined) offsets.push(original);
  }
  offsets.splice(
    TRAP_FRAMES.innermost,
    offsets.length - TRAP_FRAMES.innermost - TRAP_FRAMES.outermost,
  );
  return Uint32Array.from(offsets);
}
