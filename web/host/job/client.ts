// The page's side of a run.
import { HostError } from "../error";
import { MAX_RANKS } from "../limits";
import { Remote } from "../remote";
import type { Transpiled } from "../transpiler/transpile";
import {
  STOPPED,
  type JobOptions,
  type Output,
  type Report,
  type RunOptions,
  type RunResult,
} from "../types";

export interface JobRequest {
  engine: WebAssembly.Module;
  transpiled: Transpiled;
  options: JobOptions;
  /** Until this `Date.now()`, a lack of memories may only mean that the last job's are still held. */
  patientUntil: number;
}

export type Verdict = Pick<RunResult, "exitCode" | "reports" | "outcome" | "timing">;
export type JobResult = Omit<RunResult, "stdout" | "stderr">;

/** A `forecast` says that the job has failed, while other ranks get a last turn to print. */
export type JobEvent =
  { output: Output } | { report: Report } | { forecast: Verdict } | { concluding: true };

/** How long a job may take to end in order. A rank that has no ticks can be ended only with its worker. */
const PATIENCE_MS = 10_000;

/** Chromium lets a busy worker run on for two seconds after it is told to end. */
const WORKER_LINGERS_MS = 4000;

let lastClosed = 0;

export type Loaded = Pick<JobRequest, "engine" | "transpiled">;

/** A worker for jobs of one program and size. Closing it is the only sure way to get their memories back. */
export class JobWorker {
  readonly #remote = new Remote<JobRequest, JobEvent, JobResult>(
    () => new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }),
  );

  constructor(private readonly program: Loaded) {}

  /** After a job that fails, the worker may still be busy, and is fit only to be closed. */
  async run({ onOutput, onReport, signal, stop, ...options }: RunOptions): Promise<RunResult> {
    validate(options);
    const seen = { stdout: "", stderr: "", reports: [] as Report[] };
    const addReport = (report: Report) => {
      seen.reports.push(report);
      onReport?.(report);
    };
    const ended = new AbortController();
    const result = await new Promise<JobResult>((resolve, reject) => {
      let verdict: Verdict = { exitCode: STOPPED, reports: [], outcome: "" };
      const giveUp = () => {
        if (!ended.signal.aborted) resolve({ ...verdict, files: new Map(), incomplete: true });
      };
      const losePatience = () => setTimeout(giveUp, PATIENCE_MS);
      const onEvent = (event: JobEvent) => {
        if ("output" in event) {
          seen[event.output.stream] += event.output.text;
          onOutput?.(event.output);
        } else if ("report" in event) {
          addReport(event.report);
        } else if ("forecast" in event) {
          verdict = event.forecast;
          losePatience();
        } else {
          ended.abort();
        }
      };
      if (stop?.aborted) losePatience();
      stop?.addEventListener("abort", losePatience, ended);
      const request = { ...this.program, options, patientUntil: lastClosed + WORKER_LINGERS_MS };
      this.#remote.call(request, { onEvent, signal, stop }).then(resolve, reject);
    }).finally(() => ended.abort());
    result.reports.forEach(addReport);
    return { ...result, ...seen };
  }

  close(): void {
    this.#remote.close();
    lastClosed = Date.now();
  }
}

/** Types do not hold back a caller in JavaScript. */
export function validate({ ranks, seed, args = [], stdin = "" }: JobOptions): void {
  if (!Number.isInteger(ranks) || ranks < 1) {
    throw new HostError("bad-options", "The number of ranks must be a whole number, at least 1.");
  }
  if (ranks > MAX_RANKS) {
    throw new HostError(
      "too-many-ranks",
      `No browser can hold ${ranks} ranks: the limit is ${MAX_RANKS}, and far less in Chromium.`,
    );
  }
  if (!Array.isArray(args) || [...args, stdin].some((text) => typeof text !== "string")) {
    throw new HostError("bad-options", "args must be an array of strings, and stdin a string.");
  }
  if (seed !== undefined && typeof seed !== "bigint") {
    throw new HostError("bad-options", "A seed must be a bigint, such as 1n.");
  }
  if (seed !== undefined && BigInt.asUintN(64, seed) !== seed) {
    throw new HostError("bad-options", "A seed must be a whole number from 0 to 2^64 - 1.");
  }
}
