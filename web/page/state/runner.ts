// Run, Explore and Stop: from the settings on the page to results.
import { batch, effect, signal, untracked } from "@preact/signals";
import { split } from "shlex";
import {
  checkBrowser,
  Compiler,
  load,
  type Compilation,
  type JobOptions,
  type Program,
} from "../../host";
import { count, duration } from "../format";
import { save } from "../save";
import { parseTrace } from "../trace/trace";
import { exampleIn, EXAMPLES } from "./examples";
import { notice, showError } from "./notice";
import { clearResults, compilation, output, reports, result, status, tab, trace } from "./results";
import { change, generation, opened, settings } from "./workspace";

const EXPLORED_SEEDS = 100;

const compiler = new Compiler("compiler");

/** Aborts the work in progress, if there is any. */
export const activity = signal<AbortController | undefined>();

let lastBuilt:
  { name: string; source: string; program: Program; compilation?: Compilation } | undefined;

export function run(): Promise<void> {
  return perform(async (signal) => {
    const options = jobOptions();
    const program = await build(signal);
    if (program) await runOnce(program, options, signal);
  });
}

export function explore(): Promise<void> {
  return perform(async (signal) => {
    const options = jobOptions();
    const program = await build(signal);
    if (!program) return;
    const onProgress = (passed: number) => {
      const text = `Exploring: seed ${passed + 1} of ${EXPLORED_SEEDS}`;
      status.value = { tone: "busy", text, progress: passed / EXPLORED_SEEDS };
    };
    const failure = await program.explore({ ...options, runs: EXPLORED_SEEDS, onProgress, signal });
    if (!failure) {
      status.value = { tone: "good", text: `No failure under any of ${EXPLORED_SEEDS} seeds` };
      return;
    }
    change({ seed: String(failure.seed) });
    notice.value = {
      tone: "info",
      text: `Seed ${failure.seed} fails. It is now in the Seed field, so Run replays it.`,
    };
    await runOnce(program, { ...options, seed: failure.seed }, signal);
  });
}

export function downloadComponent(): Promise<void> {
  return perform(async (signal) => {
    const before = status.value;
    const program = await build(signal);
    if (!program) return;
    save(
      opened.value?.name ?? settings.value.name.replace(/(\.\w+)?$/, ".wasm"),
      program.component,
    );
    status.value = before;
  }, "keep results");
}

/** Loads what the first Run needs, while the user is still reading. */
export function warmUp(): void {
  const example = exampleIn(settings.value) ?? EXAMPLES[0];
  // If this fails, so will that Run, and it will say why.
  if (example) load(addressOf(example.settings.name)).catch(() => undefined);
}

function addressOf(example: string): string {
  return `examples/${example}.wasm`;
}

export function stop(): void {
  if (!activity.value) return;
  activity.value.abort();
  activity.value = undefined;
  status.value = { tone: "idle", text: "Stopped" };
}

effect(() => {
  if (generation.value > 0) untracked(stop);
});

async function perform(
  work: (signal: AbortSignal) => Promise<void>,
  keepResults?: "keep results",
): Promise<void> {
  stop();
  const controller = new AbortController();
  activity.value = controller;
  notice.value = undefined;
  if (!keepResults) clearResults();
  try {
    checkBrowser();
    await work(controller.signal);
  } catch (error) {
    if (controller.signal.aborted) return;
    showError(error);
    status.value = { tone: "bad", text: "Could not run" };
  } finally {
    if (activity.value === controller) activity.value = undefined;
  }
}

/** Returns the program on the page, or nothing if it does not compile. */
async function build(signal: AbortSignal): Promise<Program | undefined> {
  if (opened.value) return opened.value.program;
  const { name, source } = settings.value;
  if (lastBuilt?.name !== name || lastBuilt.source !== source) {
    const isExample = exampleIn(settings.value) !== undefined;
    status.value = { tone: "busy", text: isExample ? "Loading" : "Compiling" };
    const compiled = isExample ? undefined : await compile(name, source, signal);
    if (compiled && !compiled.component) {
      batch(() => {
        compilation.value = compiled;
        status.value = { tone: "bad", text: "It does not compile" };
        tab.value = "Output";
      });
      return undefined;
    }
    const program = await load(compiled?.component ?? addressOf(name));
    signal.throwIfAborted();
    lastBuilt = { name, source, program, compilation: compiled };
  }
  compilation.value = lastBuilt.compilation;
  return lastBuilt.program;
}

function compile(name: string, source: string, signal: AbortSignal): Promise<Compilation> {
  return compiler.compile(
    { [name]: source },
    {
      signal,
      onDownload({ done, total }) {
        const loading = { text: "Loading the compiler", progress: done / total };
        status.value = { tone: "busy", ...(done < total ? loading : { text: "Compiling" }) };
      },
    },
  );
}

function jobOptions(): JobOptions {
  const { name, source, ranks, args, stdin, seed, check, record } = settings.value;
  if (!/^\s*\d*\s*$/.test(seed)) throw new Error("A seed must be a whole number, or left empty.");
  const sources = opened.value ? {} : { [name]: source };
  return {
    ranks,
    args: splitArguments(args),
    stdin,
    seed: seed.trim() ? BigInt(seed) : undefined,
    check,
    trace: record,
    sources,
  };
}

function splitArguments(args: string): string[] {
  try {
    return split(args);
  } catch (cause) {
    throw new Error("The arguments end inside a quotation or after a backslash.", { cause });
  }
}

async function runOnce(program: Program, options: JobOptions, signal: AbortSignal): Promise<void> {
  status.value = { tone: "busy", text: `Running on ${count(options.ranks, "rank")}` };
  const began = performance.now();
  const finished = await program.run({
    ...options,
    signal,
    onOutput: (each) => output.value.append(each),
    onReport: (report) => (reports.value = [...reports.value, report]),
  });
  const { exitCode } = finished;
  const summary = `${count(options.ranks, "rank")}, ${duration(1000 * (performance.now() - began))}`;
  batch(() => {
    result.value = finished;
    output.value.revision.value++;
    trace.value = finished.trace === undefined ? undefined : parseTrace(finished.trace);
    status.value =
      exitCode === 0
        ? { tone: "good", text: `Finished: ${summary}` }
        : { tone: "bad", text: `Failed with exit code ${exitCode}: ${summary}` };
    if (exitCode !== 0) tab.value = "Output";
  });
}
