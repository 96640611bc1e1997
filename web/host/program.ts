import { HostError } from "./error";
import { fetchOk } from "./fetch";
import { loadEngine, runJob } from "./job/client";
import { inMebibytes, MAX_COMPONENT_BYTES } from "./limits";
import { Remote } from "./remote";
import type { Transpiled } from "./transpiler/transpile";
import type { ExploreOptions, RunOptions, RunResult } from "./types";

const transpiler = new Remote<Uint8Array, never, Transpiled>(
  () => new Worker(new URL("./transpiler/worker.ts", import.meta.url), { type: "module" }),
);

/** Throws a `HostError` that says what to use instead, if this browser cannot run ranks. */
export function checkBrowser(): void {
  if (typeof WebAssembly === "object" && "Suspending" in WebAssembly) return;
  throw new HostError(
    "unsupported-browser",
    "This browser cannot run ranks: it lacks WebAssembly's JavaScript Promise Integration (JSPI). " +
      "A current Chrome, Edge or Firefox has it.",
  );
}

/** Prepares a component, given as its bytes or its address, to be run any number of times. */
export async function load(source: Uint8Array<ArrayBuffer> | URL | string): Promise<Program> {
  checkBrowser();
  const component = source instanceof Uint8Array ? source : await (await fetchOk(source)).bytes();
  if (component.length > MAX_COMPONENT_BYTES) {
    throw new HostError(
      "bad-program",
      `The file is larger than the limit of ${inMebibytes(MAX_COMPONENT_BYTES)}.`,
    );
  }
  const [transpiled, engine] = await Promise.all([transpiler.call(component), loadEngine()]);
  return new Program(component, (options) => runJob({ engine, component, transpiled }, options));
}

/** An MPI program, ready to run. */
export class Program {
  constructor(
    /** The component, which `wasmpi run` takes too. */
    readonly component: Uint8Array<ArrayBuffer>,
    /** Runs one job. A program that fails still resolves, with its reports and exit code. */
    readonly run: (options: RunOptions) => Promise<RunResult>,
  ) {}

  /** Tries the seeds that `wasmpi explore` tries, and returns the first run that fails, if one does. */
  async explore({
    runs = 100,
    onProgress,
    ...options
  }: ExploreOptions): Promise<{ seed: bigint; result: RunResult } | undefined> {
    for (let passed = 0; passed < runs; passed++) {
      onProgress?.(passed);
      const seed = BigInt(passed + 1);
      const result = await this.run({ ...options, seed });
      if (result.exitCode !== 0) return { seed, result };
    }
    return undefined;
  }
}
