import { loadEngine } from "./engine";
import { HostError } from "./error";
import { fetchOk } from "./fetch";
import { JobWorker, type Loaded } from "./job/client";
import { inMebibytes, MAX_COMPONENT_BYTES } from "./limits";
import { scale } from "./scale";
import { transpiler } from "./transpiler/client";
import type { Transpiled, Variant } from "./transpiler/transpile";
import type { ExploreOptions, JobOptions, Program, RunOptions } from "./types";

/** Starting a worker takes longer than most jobs, so exploring keeps one until it has made this many. */
const MEMORIES_PER_WORKER = 48;

/** Throws a `HostError` that says what to use instead, if this browser cannot run ranks. */
export function checkBrowser(): void {
  if (typeof WebAssembly === "object" && "Suspending" in WebAssembly) return;
  throw new HostError(
    "unsupported-browser",
    "This browser cannot run ranks: it lacks WebAssembly's JavaScript Promise Integration (JSPI). " +
      "A current Chrome, Edge or Firefox has it.",
  );
}

/** Prepares a component or an executable, given as its bytes or its address, to be run any number of times. */
export async function load(
  source: Uint8Array<ArrayBuffer> | ArrayBuffer | URL | string,
): Promise<Program> {
  checkBrowser();
  if (source instanceof ArrayBuffer) source = new Uint8Array(source);
  const file = source instanceof Uint8Array ? source : await (await fetchOk(source)).bytes();
  if (file.length > MAX_COMPONENT_BYTES) {
    throw new HostError(
      "bad-program",
      `The file is larger than the limit of ${inMebibytes(MAX_COMPONENT_BYTES)}.`,
    );
  }
  const engine = await loadEngine();
  const plain = await transpiler.call({ engine, file, variant: "plain" });
  const variants: Partial<Record<Variant, Transpiled>> = { plain };
  const loaded = async (variant: Variant): Promise<Loaded> => {
    if (variant === "seeded" && !plain.mayFuse) variant = "plain";
    variants[variant] ??= await transpiler.call({ engine, file: plain.component, variant });
    return { engine, transpiled: variants[variant] as Transpiled };
  };
  const run = async (options: RunOptions) => {
    const worker = new JobWorker(await loaded(variantFor(options)));
    return worker.run(options).finally(() => worker.close());
  };
  return {
    component: plain.component,
    isSanitized: plain.isSanitized,
    run,
    explore: async (options) => explore(await loaded("seeded"), options),
    scale: (options) => scale(run, options),
  };
}

function variantFor({ machine, seed, criticalPath, trace }: JobOptions): Variant {
  if (machine === undefined) return seed === undefined ? "plain" : "seeded";
  return criticalPath || trace ? "sampled" : "counted";
}

async function explore(
  program: Loaded,
  { runs = 100, onProgress, onPass, ...options }: ExploreOptions,
) {
  if (!Number.isInteger(runs) || runs < 1) {
    throw new HostError("bad-options", "The number of runs must be a whole number, at least 1.");
  }
  // Types do not hold back a caller in JavaScript.
  if ((options as JobOptions).machine !== undefined)
    throw new HostError("bad-options", "On a machine there is only one schedule to explore.");
  const worker = new JobWorker(program);
  const runsPerWorker = Math.max(1, Math.floor(MEMORIES_PER_WORKER / options.ranks));
  try {
    let made = 0;
    for (let passed = 0; passed < runs; passed++) {
      options.signal?.throwIfAborted();
      onProgress?.(passed);
      const seed = BigInt(passed + 1);
      // Held sends show some faults, and hide others.
      for (const bufferSends of options.check ? [false, true] : [false]) {
        if (made++ % runsPerWorker === 0) worker.close();
        const result = await worker.run({ ...options, seed, bufferSends, limitPolling: true });
        if (result.exitCode !== 0) return { seed, bufferSends, result };
        onPass?.(seed, result);
      }
    }
    return undefined;
  } finally {
    worker.close();
  }
}
