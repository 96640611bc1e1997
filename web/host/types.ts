/** The exit code of a job that `RunOptions.stop` has ended, as after Ctrl-C. */
export const STOPPED = 130;

/** An MPI program, ready to run. */
export interface Program {
  /** The component, which `wasmpi run` takes too. */
  readonly component: Uint8Array<ArrayBuffer>;
  /** Whether it was compiled with `-fsanitize=address`, without which `check` sees no overrun. */
  readonly isSanitized: boolean;
  /** Runs one job. A program that fails still resolves, with its reports and exit code. */
  run(options: RunOptions): Promise<RunResult>;
  /** Tries the seeds that `wasmpi explore` tries, and returns the first run that fails, if any. */
  explore(options: ExploreOptions): Promise<Failure | undefined>;
  /** Runs it at several rank counts on a simulated machine, as `wasmpi scale` does. */
  scale(options: ScaleOptions): Promise<Scaling>;
}

/** How to run a program. Only `ranks` is needed. */
export interface RunOptions extends JobOptions {
  /** Gets each write to standard output or error, as it happens. */
  onOutput?: (output: Output) => void;
  /** Gets each report as soon as it is made: warnings while the job runs, the rest at its end. */
  onReport?: (report: Report) => void;
  /** Aborting ends the job at once, and the run rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Aborting ends the job in order: the run resolves, and a report says where each rank was. */
  stop?: AbortSignal;
}

export interface JobOptions {
  ranks: number;
  /** The arguments after the program's name. */
  args?: string[];
  /** What rank 0 reads. */
  stdin?: string;
  /** Makes the run repeat exactly, here and under `wasmpi run --seed`. From 0 to 2^64 - 1. */
  seed?: bigint;
  /** As `--machine`: the job runs in this machine's time, with the same result as there. */
  machine?: MachineChoice;
  /** On a machine: fills `Timing.critical_path`, as `trace` does too. */
  criticalPath?: boolean;
  /** As `wasmpi run --check`. */
  check?: boolean;
  /** As `--buffer-sends`: `check` holds no send back, and so finds no hidden deadlock. */
  bufferSends?: boolean;
  /** Fails a job whose ranks have only polled or waited for 10 s, as exploring does. */
  limitPolling?: boolean;
  /** Records `RunResult.trace`. */
  trace?: boolean;
  /** Files to start with in the ranks' common working directory, by path. A result's will do. */
  files?: Record<string, Uint8Array> | Map<string, Uint8Array>;
  /** The program's source files by name, so that reports can quote their lines. */
  sources?: Record<string, string>;
}

/** The name of a built-in machine, or a machine file. */
export type MachineChoice = string | { name: string; text: string };

/** What a job gets from its caller, whatever its size and schedule. */
type Inputs = Pick<JobOptions, "args" | "stdin" | "files" | "sources">;

export interface ExploreOptions extends Inputs, Pick<JobOptions, "ranks" | "check" | "trace"> {
  /** How many seeds to try, 100 by default. */
  runs?: number;
  /** Gets the number of seeds that have passed so far. */
  onProgress?: (passed: number) => void;
  /** Gets each run that does not fail. With `check`, a seed has two. */
  onPass?: (seed: bigint, result: RunResult) => void;
  signal?: AbortSignal;
  /** Aborting ends the run in progress in order, and that is then the one that fails. */
  stop?: AbortSignal;
}

/** A run that has failed, and the options that repeat it. */
export interface Failure {
  seed: bigint;
  bufferSends: boolean;
  result: RunResult;
}

export interface ScaleOptions extends Inputs, Pick<JobOptions, "seed"> {
  /** The rank counts, such as `1,8,27` or `1,2,4,...,64`. `{n}` in an argument stands for each. */
  sizes: string;
  machine: MachineChoice;
  /** Whether the problem grows with the rank count. By default, whether an argument has `{n}`. */
  weak?: boolean;
  /** What the results call the program. */
  name?: string;
  /** Gets, before each run, its rank count, the share of runs that are done, and what they gave. */
  onProgress?: (ranks: number, done: number, soFar: Scaling) => void;
  signal?: AbortSignal;
  /** Aborting ends the run in progress in order. That is then the last of `failures`. */
  stop?: AbortSignal;
}

export interface Scaling {
  study: Study;
  /** What `wasmpi scale` writes for `--json` and for `--plot`. */
  json: string;
  svg: string;
  /** The runs that are left out of the study, the smallest first. */
  failures: { ranks: number; result: RunResult }[];
}

/** Runs of one program, compared. docs/scaling.md explains the figures. */
export interface Study {
  weak: boolean;
  machine: { name: string };
  /** The fewest ranks first. */
  runs: (Shares & { ranks: number; seconds: number; speedup: number; efficiency: number })[];
  /** What each line adds to each run's critical path, the most costly in the last run first. */
  lines: (CodeLine & { activity: Activity; seconds: number[]; grows: boolean })[];
}

export type Activity = "computing" | "transferring" | "waiting";

/** Of all ranks' time. They add up to 1. */
export type Shares = Record<Activity, number>;

/** Each text is empty if it is not known. `call` is the MPI procedure that is called there. */
export interface CodeLine extends SourceLocation {
  function: string;
  call: string;
}

/** Where the time of a run on a machine went. */
export interface Timing extends Shares {
  ranks: number;
  nanoseconds: number;
  critical_path: { activity: Activity; line: CodeLine; nanoseconds: number }[];
}

export interface Output {
  rank: number;
  stream: "stdout" | "stderr";
  text: string;
}

export interface RunResult {
  /** The code with which `wasmpi run` would exit. */
  exitCode: number;
  /** All ranks' standard output, merged line by line. */
  stdout: string;
  stderr: string;
  reports: Report[];
  /** The JSON that `wasmpi run --report` writes. */
  outcome: string;
  /** The JSON that `wasmpi run --trace` writes, if it was asked for. */
  trace?: string;
  /** Set if the job ran on a machine. */
  timing?: Timing;
  /** What the working directory holds at the end, by path. */
  files: Map<string, Uint8Array<ArrayBuffer>>;
  /** A rank could not be ended in order. The trace and the files are lost, and `outcome` may be empty. */
  incomplete?: true;
}

/** Something that went wrong. `RunResult.outcome` has more detail. */
export interface Report {
  severity: "error" | "warning";
  /** A stable name, such as `deadlock`. */
  kind: string;
  message: string;
  /** The places in the source that it points at. */
  labels: {
    primary: boolean;
    /** As ranges, each with its first and its last. */
    ranks: [number, number][];
    text: string;
    location: SourceLocation | null;
  }[];
  /** The whole report, as the command line prints it. */
  text: string;
}

export interface SourceLocation {
  file: string;
  /** From 1. */
  line: number;
}
