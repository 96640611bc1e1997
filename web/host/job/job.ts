// One job from start to end.
import { ComponentExit } from "@bytecodealliance/preview2-shim/cli";
import startEngine, { Engine } from "../../generated/engine";
import { HostError, messageOf } from "../error";
import type { Report } from "../types";
import type { JobEvent, JobRequest, JobResult, Verdict } from "./client";
import { WorkingDirectory } from "./files";
import { Code, type Instance } from "./instances";
import { LimitReached } from "./limit-reached";
import { Memories } from "./memories";
import { mpiImports } from "./mpi-imports";
import { Outlet } from "./outlet";
import { Turns } from "./turns";
import { wasiImports } from "./wasi-imports";

const RETRY_MS = 100;

/** All jobs of one worker have the same program and size. */
let code: Code | undefined;

export async function runJob(
  request: JobRequest,
  emit: (event: JobEvent) => void,
): Promise<JobResult> {
  await startEngine({ module_or_path: request.engine });
  code ??= await Code.compile(request.transpiled, request.options.ranks);
  return new Job(request, code, emit).run();
}

/** The engine calls this class's public methods: it is the engine's `Embedder`. */
class Job extends Memories {
  readonly #engine: Engine;
  readonly #turns: Turns;
  readonly #outlet: Outlet;
  readonly #directory: WorkingDirectory;
  #began = performance.now();

  constructor(
    private readonly request: JobRequest,
    private readonly code: Code,
    private readonly emit: (event: JobEvent) => void,
  ) {
    super();
    this.#engine = new Engine(this, request.component, request.options);
    this.#turns = new Turns(this.#engine);
    this.#outlet = new Outlet((output) => emit({ output }));
    this.#directory = new WorkingDirectory(request.options.files);
  }

  clock(): number {
    return (performance.now() - this.#began) * 1e6;
  }

  stack(): Uint32Array {
    return this.code.stacks.here();
  }

  output(rank: number, toStderr: boolean, bytes: Uint8Array): void {
    this.#outlet.output(rank, toStderr, bytes);
  }

  attend(): void {
    // The engine is in the middle of a call, and must not be entered again.
    queueMicrotask(() => this.#postNotices());
    this.#turns.chore = () => {
      if (this.#engine.isEnding())
        this.emit({ forecast: JSON.parse(this.#engine.forecast()) as Verdict });
    };
  }

  async run(): Promise<JobResult> {
    const { ranks, trace } = this.request.options;
    const endings: Promise<void>[] = [];
    for (let rank = 0; rank < ranks; rank++) {
      const instance = await this.#instantiate(rank);
      this.add(rank, instance.memory);
      endings.push(this.#runRank(rank, instance));
    }
    this.#began = performance.now();
    this.#turns.pass();
    // Ranks that are blocked at the end never return, but a fault of the host must not go unseen.
    await Promise.race([
      this.#turns.finished,
      Promise.all(endings).then(() => this.#turns.finished),
    ]);
    this.#postNotices();
    const verdict = JSON.parse(this.#engine.conclude()) as Verdict;
    const recorded = trace ? this.#engine.trace() : undefined;
    // The engine holds on to this object, and so to the ranks' memories.
    this.#engine.free();
    return { ...verdict, trace: recorded, files: this.#directory.files() };
  }

  #postNotices(): void {
    for (const report of JSON.parse(this.#engine.notices()) as Report[]) this.emit({ report });
  }

  async #instantiate(rank: number): Promise<Instance> {
    const { options, patientUntil } = this.request;
    const [engine, turns] = [this.#engine, this.#turns];
    const print = (writer: number, toStderr: boolean, bytes: Uint8Array) => {
      this.#outlet.admit(bytes);
      engine.print(writer, toStderr, bytes);
    };
    const system = { engine, turns, options, directory: this.#directory, print };
    for (;;) {
      try {
        return await this.code.instantiate({
          ...wasiImports(system, rank),
          ...mpiImports(engine, turns, this.code.stacks, rank),
        });
      } catch (error) {
        if (!/out of memory|failed to allocate|could not allocate/i.test(messageOf(error)))
          throw error;
        if (Date.now() > patientUntil) {
          throw new HostError(
            "too-many-ranks",
            `This browser has room for ${rank} ranks, not ${options.ranks}. Use fewer, or download the component and give it to wasmpi run.`,
          );
        }
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  async #runRank(rank: number, instance: Instance): Promise<void> {
    await this.#turns.firstTurn(rank);
    try {
      await instance.run();
      this.#engine.exited(rank, 0);
    } catch (thrown) {
      this.#recordEnd(rank, thrown instanceof Error ? thrown : new Error(String(thrown)));
    }
    this.#turns.pass();
  }

  #recordEnd(rank: number, error: Error): void {
    if (error instanceof ComponentExit) return this.#engine.exited(rank, error.code);
    // This is how jco gives the failure that `wasi:cli/run` returns.
    if ("payload" in error) return this.#engine.exited(rank, 1);
    if (error instanceof LimitReached) return this.#engine.abandon(rank, error.message);
    const overflowed = /call stack|too much recursion/.test(error.message);
    this.#engine.trapped(
      rank,
      overflowed ? undefined : error.message,
      this.code.stacks.parse(error.stack ?? ""),
    );
  }
}
