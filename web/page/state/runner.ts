// Run: from the program on the page to results.
import { batch } from "@preact/signals";
import { STOPPED, type JobOptions, type Program, type RunResult } from "../../host";
import { count, duration } from "../format";
import { jobOptions, machineOf, seedOf } from "../project/command";
import type { Project } from "../project/project";
import { parseTrace, type Trace } from "../trace/trace";
import { perform, type Activity } from "./activity";
import { build, prepare, showBuilt } from "./build";
import { OutputLog } from "./output-log";
import { compilation, output, reports, result, status, tab, trace, type Status } from "./results";
import { project } from "./workspace";

export function run(): Promise<void> {
  return perform(async (activity) => {
    const source = project.value;
    const options = { ...jobOptions(source), seed: seedOf(source), machine: machineOf(source) };
    const work = options.machine && options.check ? runOnMachineThenCheck : runThenHoldSends;
    await work(source, options, activity);
  });
}

/**
 * Check makes each send wait for its receive. That is not the run to learn from, nor always the one
 * that Explore has found, so it comes second.
 */
async function runThenHoldSends(source: Project, options: JobOptions, activity: Activity) {
  const program = await prepare(source, activity.signal);
  if (!program) return;
  const bufferSends = options.check && (options.trace || options.seed !== undefined);
  let verdict = await runShown(program, { ...options, bufferSends }, activity);
  if (bufferSends && mayHaveSent(trace.value) && !activity.stop.aborted) {
    const held = await runUnseen(program, options, activity, "Looking for hidden deadlocks");
    const hidesDeadlock = held.reports.some(({ kind }) => kind === "hidden-deadlock");
    const warnsAlone = held.reports.length > 0 && verdict.tone === "good";
    if (activity.stop.aborted && !hidesDeadlock)
      verdict = doubted(verdict, "The search for hidden deadlocks was stopped");
    else if (hidesDeadlock || (held.exitCode !== 0 && verdict.tone !== "bad") || warnsAlone)
      verdict = held.show();
  }
  status.value = verdict;
}

/** The checks of memory would count as the program's own work, so the run that is shown has none. */
async function runOnMachineThenCheck(source: Project, options: JobOptions, activity: Activity) {
  const program = await prepare({ ...source, check: false }, activity.signal);
  if (!program) return;
  let verdict = await runShown(program, { ...options, check: false }, activity);
  if (!activity.stop.aborted) {
    const built = await build(source, activity.signal);
    if (!built.program) return showBuilt(source, built);
    compilation.value = built.compilation;
    const checked = await runUnseen(built.program, options, activity, "Checking");
    if (activity.stop.aborted) verdict = doubted(verdict, "The check was stopped");
    else if (checked.exitCode !== 0) verdict = checked.show();
    else if (checked.reports.length > 0 && verdict.tone !== "bad") {
      reports.value = checked.reports;
      verdict = doubted(verdict, `Check has ${count(checked.reports.length, "warning")}`);
    }
  }
  status.value = verdict;
}

function doubted({ text, tone }: Status, why: string): Status {
  return { tone: tone === "bad" ? tone : "doubtful", text: `${text}. ${why}` };
}

function mayHaveSent(recorded: Trace | undefined): boolean {
  if (!recorded || recorded.dropped > 0) return true;
  return recorded.messages.some(({ kind }) => kind === "point-to-point");
}

/** Runs a job with live output, shows its results, and returns the status that they deserve. */
export async function runShown(
  program: Program,
  options: JobOptions,
  activity: Activity,
): Promise<Status> {
  status.value = { tone: "busy", text: `Running on ${count(options.ranks, "rank")}` };
  const began = performance.now();
  const finished = await activity.job(
    program.run({
      ...options,
      signal: activity.signal,
      stop: activity.stop,
      onOutput: (each) => output.value.append(each),
      onReport: (report) => (reports.value = [...reports.value, report]),
    }),
  );
  return present(finished, options, began);
}

/** Runs the job once more. `show` puts that run in the first one's place. */
async function runUnseen(program: Program, options: JobOptions, activity: Activity, text: string) {
  status.value = { tone: "busy", text };
  const [log, began, { signal, stop }] = [new OutputLog(), performance.now(), activity];
  const finished = await activity.job(
    program.run({ ...options, signal, stop, onOutput: (each) => log.append(each) }),
  );
  const show = () =>
    batch(() => {
      output.value = log;
      reports.value = finished.reports;
      return present(finished, options, began);
    });
  return { ...finished, show };
}

function present(finished: RunResult, options: JobOptions, began: number): Status {
  const [{ exitCode, timing }, { machine }] = [finished, options];
  const time = timing
    ? `${duration(timing.nanoseconds / 1000)} on ${typeof machine === "object" ? machine.name : machine}`
    : duration(1000 * (performance.now() - began));
  const summary = `${count(options.ranks, "rank")}, ${time}`;
  const inputs = new Map(options.files instanceof Map ? options.files : []);
  const written = [...finished.files].filter(([path, bytes]) => {
    const input = inputs.get(path);
    return input?.length !== bytes.length || input.some((byte, index) => byte !== bytes[index]);
  });
  batch(() => {
    result.value = { ...finished, files: new Map(written) };
    output.value.revision.value++;
    trace.value = finished.trace === undefined ? undefined : parseTrace(finished.trace);
    if (exitCode !== 0) tab.value = "Output";
  });
  const warnings = finished.reports.filter(({ severity }) => severity === "warning").length;
  if (exitCode === STOPPED && (finished.incomplete || finished.reports.at(-1)?.kind === "stopped"))
    return { tone: "doubtful", text: `Stopped: ${summary}` };
  if (exitCode !== 0) return { tone: "bad", text: `Failed with exit code ${exitCode}: ${summary}` };
  return warnings > 0
    ? { tone: "doubtful", text: `Finished with ${count(warnings, "warning")}: ${summary}` }
    : { tone: "good", text: `Finished: ${summary}` };
}
