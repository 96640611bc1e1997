// Runs a program at one rank count after another. The engine compares the runs.
import startEngine, { Scaling as Comparison } from "../generated/engine";
import { loadEngine } from "./engine";
import { withOptions } from "./error";
import { validate } from "./job/client";
import type { Program, ScaleOptions, Scaling, Study } from "./types";

export async function scale(
  run: Program["run"],
  { sizes, weak, name = "program", args = [], onProgress, ...options }: ScaleOptions,
): Promise<Scaling> {
  await startEngine({ module_or_path: await loadEngine() });
  const plan = { name, sizes, machine: options.machine, args, weak };
  const comparison = withOptions(() => new Comparison(plan));
  const failures: Scaling["failures"] = [];
  const soFar = (): Scaling => {
    const json = comparison.json();
    return {
      study: JSON.parse(json) as Study,
      json,
      svg: comparison.svg(),
      failures: [...failures],
    };
  };
  try {
    const counts = [...comparison.sizes()];
    for (const ranks of counts) validate({ ...options, ranks });
    for (const [index, ranks] of counts.entries()) {
      options.signal?.throwIfAborted();
      onProgress?.(ranks, index / counts.length, soFar());
      const own = { ranks, args: comparison.argumentsFor(ranks), criticalPath: true };
      const result = await run({ ...options, ...own });
      if (result.exitCode === 0) comparison.add(JSON.stringify(result.timing));
      else failures.push({ ranks, result });
      if (options.stop?.aborted) break;
    }
    return soFar();
  } finally {
    comparison.free();
  }
}
