// One job from start to end.
import { ComponentExit } from "@bytecodealliance/preview2-shim/cli";
import startEngine, { Engine, MainModule } from "../../generated/engine";
import { HostError, messageOf, withOptions } from "../error";
import { inMebibytes, MAX_FILE_BYTES, MAX_RANKS } from "../limits";
import { isPlainPath } from "../paths";
import type { Report } from "../types";
import type { JobEvent, JobRequest, JobResult, Verdict } from "./client";
import { Code, type Instance } from "./instances";
import { kernelImports } from "./kernel-imports";
import { Memories } from "./memories";
import { MpiImports } from "./mpi-imports";
import { Outlet } from "./outlet";
import { SpawnedPrograms } from "./programs";
import { Relays } from "./relay";
import { Stacks } from "./stack";
import { Exit, LimitReached, reasonFor, stop } from "./stop";
import { Ticks } from "./ticks";
import { Turns } from "./turns";
import { wasiImports } from "./wasi-imports";

const RETRY_MS = 100;
/** How many steps of the clock are timed, since a busy machine may miss some. */
const CLOCK_STEPS = 8;

/** All jobs of one worker have the same program and size. */
let code: Code | undefined;

export async function runJob(
  request: JobRequest,
  emit: (event: JobEvent) => void,
  stop: AbortSignal,
): Promise<JobResult> {
  const { memory } = await startEngine({ module_or_path: request.engine });
  code ??= await Code.compile(request.transpiled, request.options.ranks);
  return new Job(request, code, emit, memory).run(stop);
}

/** The engine calls this class's public methods: it is the engine's `Embedder`. */
class Job extends Memories {
  readonly #engine: Engine;
  readonly #turns: Turns;
  readonly #mpiImports: MpiImports;
  readonly #outlet: Outlet;
  readonly #ticks: Ticks;
  readonly #spawned: SpawnedPrograms;
  /** Of each rank that has been made. */
  readonly #readers: { stacks: Stacks; callSite: WebAssembly.Global | undefined }[] = [];
  /** Rejects at a fault of the host. */
  readonly #fault: Promise<never>;
  #fail!: (fault: unknown) => void;
  readonly #files: JobResult["files"] = new Map();
  readonly #relays = new Relays();
  #resolution: number | undefined;
  #began = performance.now();

  constructor(
    private readonly request: JobRequest,
    private readonly code: Code,
    private readonly emit: (event: JobEvent) => void,
    engineMemory: WebAssembly.Memory,
  ) {
    super();
    const settings = { ...request.options, fileBytes: MAX_FILE_BYTES, mostRanks: MAX_RANKS };
    this.#engine = withOptions(() => new Engine(this, request.transpiled.component, settings));
    this.#turns = new Turns(this.#engine, (rank) => this.#beginTurn(rank));
    this.#ticks = new Ticks(this.#engine, this.#turns);
    this.#spawned = new SpawnedPrograms(this.#engine, request);
    this.#fault = new Promise((_, reject) => (this.#fail = reject));
    this.#mpiImports = new MpiImports(this.#engine, engineMemory, this.#turns);
    this.#outlet = new Outlet((output) => emit({ output }));
    const { files = {} } = request.options;
    for (const [path, bytes] of files instanceof Map ? files : Object.entries(files)) {
      const fault = this.#addFile(path, bytes);
      if (fault) throw new HostError("bad-options", `The file ${path} ${fault}.`);
    }
  }

  clock(): number {
    return (performance.now() - this.#began) * 1e6;
  }

  date(): number {
    return performance.timeOrigin + performance.now();
  }

  /** Browsers coarsen their clocks, each by its own amount, and do not say by how much. */
  resolution(): number {
    const step = () => {
      const before = performance.now();
      let after = before;
      while (after === before) after = performance.now();
      return Math.max(1, Math.round((after - before) * 1000)) * 1000;
    };
    return (this.#resolution ??= Math.min(...Array.from({ length: CLOCK_STEPS }, step)));
  }

  entropy(into: Uint8Array<ArrayBuffer>): void {
    crypto.getRandomValues(into);
  }

  admit(length: number): boolean {
    return this.#outlet.admit(length);
  }

  file(path: Uint8Array, bytes: Uint8Array): void {
    const text = new TextDecoder().decode(path);
    // Names that are not UTF-8 must stay apart.
    this.#files.set(text.includes("\ufffd") ? String.fromCharCode(...path) : text, bytes.slice());
  }

  stack(): Uint32Array {
    return (this.#readers[this.#turns.running] ?? this.code).stacks.here();
  }

  output(rank: number, toStderr: boolean, bytes: Uint8Array): void {
    this.#outlet.output(rank, toStderr, bytes);
  }

  attend(): void {
    // The engine is in the middle of a call, and must not be entered again.
    queueMicrotask(() => this.#postNotices());
    this.#turns.betweenTurns = () => {
      if (this.#engine.isEnding())
        this.emit({ forecast: JSON.parse(this.#engine.forecast()) as Verdict });
    };
  }

  async run(stopped: AbortSignal): Promise<JobResult> {
    const { ranks, trace } = this.request.options;
    for (let rank = 0; rank < ranks; rank++) {
      const start = await this.#make(rank, this.code);
      this.#turns.firstTurn(rank).then(start).catch(this.#fail);
    }
    this.#began = performance.now();
    stopped.onabort = () => this.#stop();
    if (stopped.aborted) this.#stop();
    this.#turns.pass();
    // Ranks that are blocked at the end never return, but a fault of the host must not go unseen.
    await Promise.race([this.#turns.finished, this.#fault]);
    stopped.onabort = null;
    this.emit({ concluding: true });
    this.#postNotices();
    const verdict = JSON.parse(this.#engine.conclude()) as Verdict;
    const recorded = trace ? this.#engine.trace() : undefined;
    this.#engine.listFiles();
    // The engine holds on to this object, and so to the ranks' memories.
    this.#engine.free();
    return { ...verdict, trace: recorded, files: this.#files };
  }

  /** Returns what is wrong with the file, if anything is. */
  #addFile(path: string, bytes: Uint8Array): string | undefined {
    if (!(bytes instanceof Uint8Array)) return "must be a Uint8Array";
    return isPlainPath(path)
      ? this.#engine.addFile(path, bytes)
      : "needs a plain path, such as in/a";
  }

  readonly #withinLimits = <T>(call: () => T): T => {
    try {
      return call();
    } finally {
      const excess = this.#engine.filesOverflowed()
        ? `the program's files grew past the limit of ${inMebibytes(MAX_FILE_BYTES)}`
        : this.#outlet.excess;
      if (excess) stop(new LimitReached(excess));
    }
  };

  #postNotices(): void {
    for (const report of JSON.parse(this.#engine.notices()) as Report[]) this.emit({ report });
  }

  #stop(): void {
    this.#engine.stop();
    this.#turns.wake();
  }

  /** A rank that was spawned is made in its first turn. */
  #beginTurn(rank: number): void {
    const reader = this.#readers[rank];
    if (reader) reader.stacks.callSite = reader.callSite;
    else this.#startSpawned(rank).catch(this.#fail);
  }

  async #startSpawned(rank: number): Promise<void> {
    const start = await this.#spawned
      .codeOf(rank)
      .then((code) => this.#make(rank, code))
      .catch((error: unknown) => () => {
        if (!(error instanceof HostError)) throw error;
        this.#engine.abandon(rank, `cannot start rank ${rank}: ${error.message}`);
        this.#turns.pass();
      });
    await start();
  }

  /** Returns what runs the rank to its end. */
  async #make(rank: number, code: Code): Promise<() => Promise<void>> {
    const [instance, { stacks }] = [await this.#instantiate(rank, code), code];
    this.add(rank, instance.memory);
    this.#relays.serve(instance.exports);
    this.#ticks.serve(rank, instance.exports, stacks);
    this.#readers[rank] = { stacks, callSite: Stacks.callSiteIn(instance.exports) };
    return () => this.#runRank(rank, instance, stacks);
  }

  async #instantiate(rank: number, code: Code): Promise<Instance> {
    const { options, patientUntil } = this.request;
    const [engine, turns] = [this.#engine, this.#turns];
    const system = { engine, turns, options, withinLimits: this.#withinLimits };
    const directory = engine.enterDirectory(rank);
    if (!directory) throw new HostError("bad-options", "Its working directory has gone.");
    for (;;) {
      try {
        return await code.instantiate({
          ...wasiImports(system, rank, directory),
          ...kernelImports(system, code.stacks, rank),
          ...this.#mpiImports.of(rank),
        });
      } catch (error) {
        if (!/out of memory|failed to allocate|could not allocate/i.test(messageOf(error)))
          throw error;
        if (Date.now() > patientUntil) {
          throw new HostError(
            "too-many-ranks",
            `This browser has room for ${rank} ranks, not ${engine.sizeWith(rank)}. Use fewer, or download the component and give it to wasmpi run.`,
          );
        }
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  async #runRank(rank: number, instance: Instance, stacks: Stacks): Promise<void> {
    this.#beginTurn(rank);
    try {
      await instance.run();
      this.#engine.exited(rank, 0);
    } catch (thrown) {
      this.#recordEnd(rank, instance, stacks, reasonFor(thrown));
    }
    this.#turns.pass();
  }

  #recordEnd(rank: number, { exports }: Instance, stacks: Stacks, error: Error): void {
    if (error instanceof Exit || error instanceof ComponentExit)
      return this.#engine.exited(rank, error.code);
    // This is how jco gives the failure that `wasi:cli/run` returns.
    if ("payload" in error) return this.#engine.exited(rank, 1);
    if (error instanceof LimitReached) return this.#engine.abandon(rank, error.message);
    const overflowed = /call stack|too much recursion/.test(error.message);
    const watch = exports[MainModule.lastPointer()] as WebAssembly.Global | undefined;
    // jco rewords what it knows of a browser's messages.
    const isBadAccess = /out of bounds memory|memory access out of bounds|index out of bounds/.test(
      error.message,
    );
    this.#engine.trapped(
      rank,
      overflowed ? undefined : error.message,
      isBadAccess ? (watch?.value as number | undefined) : undefined,
      stacks.parse(error.stack ?? ""),
    );
  }
}
