// One rank's WASI imports: jco's shim, with the kernel's files, and with clocks, sleep and randomness
// that a seed controls.
import { createCli } from "@bytecodealliance/preview2-shim/cli";
import { error, poll, pollableCreate, streams } from "@bytecodealliance/preview2-shim/io";
import { random } from "@bytecodealliance/preview2-shim/random";
import { Engine } from "../../generated/engine";
import type { JobOptions } from "../types";
import { filesystem } from "./files";
import type { Turns } from "./turns";

const SECOND = 1_000_000_000n;
const MAX_RANDOM_BYTES = 1n << 24n;

export interface System {
  engine: Engine;
  turns: Turns;
  options: JobOptions;
  /** Makes a call, and stops the rank if that has passed one of the host's limits. */
  withinLimits: <T>(call: () => T) => T;
}

export function wasiImports(
  system: System,
  rank: number,
  workingDirectory: string,
): Record<string, object> {
  const { engine, options, withinLimits } = system;
  const print = (toStderr: boolean, bytes: Uint8Array) =>
    withinLimits(() => engine.print(rank, toStderr, bytes));
  const variable = Engine.workingDirectoryVariable();
  const cli = createCli({
    stdin: reading(rank === 0 ? (options.stdin ?? "") : ""),
    stdout: { write: (bytes) => print(false, bytes) },
    stderr: { write: (bytes) => print(true, bytes) },
  });
  const { types, preopens } = filesystem(engine, rank, withinLimits);
  const randomU64 = () => engine.seededRandom() ?? random.getRandomU64();
  const randomBytes = (length: bigint) => {
    if (length > MAX_RANDOM_BYTES)
      throw new Error("the rank asked for too many random bytes at once");
    const numbers = BigUint64Array.from({ length: Math.ceil(Number(length) / 8) }, randomU64);
    return new Uint8Array(numbers.buffer, 0, Number(length));
  };
  return {
    "wasi:cli/environment": {
      getArguments: () => engine.arguments(rank),
      getEnvironment: () => [[variable, workingDirectory]],
      initialCwd: () => workingDirectory,
    },
    "wasi:cli/exit": cli.exit,
    "wasi:cli/stdin": cli.stdin,
    "wasi:cli/stdout": cli.stdout,
    "wasi:cli/stderr": cli.stderr,
    "wasi:cli/terminal-input": cli.terminalInput,
    "wasi:cli/terminal-output": cli.terminalOutput,
    "wasi:cli/terminal-stdin": cli.terminalStdin,
    "wasi:cli/terminal-stdout": cli.terminalStdout,
    "wasi:cli/terminal-stderr": cli.terminalStderr,
    "wasi:filesystem/preopens": preopens,
    "wasi:filesystem/types": types,
    "wasi:io/error": error,
    "wasi:io/streams": streams,
    "wasi:random/random": { getRandomU64: randomU64, getRandomBytes: randomBytes },
    "wasi:random/insecure": {
      getInsecureRandomU64: randomU64,
      getInsecureRandomBytes: randomBytes,
    },
    "wasi:random/insecure-seed": { insecureSeed: () => [randomU64(), randomU64()] },
    ...timeImports(system, rank),
  };
}

function reading(text: string) {
  let rest = new TextEncoder().encode(text);
  return {
    blockingRead(length: bigint): Uint8Array {
      // eslint-disable-next-line @typescript-eslint/only-throw-error -- this is how jco takes a WIT error
      if (rest.length === 0) throw { tag: "closed" };
      const chunk = rest.subarray(0, Number(length));
      rest = rest.subarray(chunk.length);
      return chunk;
    },
  };
}

type Pollable = ReturnType<typeof pollableCreate>;

/** Streams are always ready here, so only a clock's pollable ever has to be waited for. */
function timeImports({ engine, turns }: System, rank: number): Record<string, object> {
  const deadlines = new WeakMap<Pollable, bigint>();
  const subscribeInstant = (deadline: bigint) => {
    const pollable = pollableCreate({
      ready: () => engine.time() >= deadline,
      wait: () => turns.sleepUntil(rank, deadline),
    });
    deadlines.set(pollable, deadline);
    return pollable;
  };
  const subscribeDuration = (duration: bigint) => {
    const deadline = engine.time() + duration;
    return subscribeInstant(
      BigInt.asUintN(64, deadline) === deadline ? deadline : BigInt.asUintN(64, -1n),
    );
  };
  const pollAny = async (pollables: Pollable[]) => {
    const earliest = pollables
      .map((each) => deadlines.get(each) ?? 0n)
      .reduce((a, b) => (a < b ? a : b));
    await turns.sleepUntil(rank, earliest);
    return Uint32Array.from(pollables.flatMap((each, index) => (each.ready() ? [index] : [])));
  };
  const date = () => {
    const nanoseconds = engine.seededDate() ?? BigInt(Date.now()) * 1_000_000n;
    return { seconds: nanoseconds / SECOND, nanoseconds: Number(nanoseconds % SECOND) };
  };
  return {
    "wasi:io/poll": { Pollable: poll.Pollable, poll: pollAny },
    "wasi:clocks/monotonic-clock": {
      now: () => engine.now(),
      resolution: () => engine.tick(),
      subscribeInstant,
      subscribeDuration,
    },
    "wasi:clocks/wall-clock": { now: date, resolution: () => ({ seconds: 0n, nanoseconds: 1 }) },
  };
}
