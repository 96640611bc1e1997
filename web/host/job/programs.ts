// The code of the ranks that a job spawns.
import type { Engine } from "../../generated/engine";
import { transpiler } from "../transpiler/client";
import type { Transpiled } from "../transpiler/transpile";
import type { JobRequest } from "./client";
import { Code } from "./instances";

export class SpawnedPrograms {
  readonly #transpiled = new Map<number, Transpiled>();
  readonly #code = new Map<string, Code>();

  constructor(
    private readonly engine: Engine,
    private readonly request: JobRequest,
  ) {
    this.#transpiled.set(engine.programOf(0), request.transpiled);
  }

  /** A rank's memory is limited by the size of the job that it joins, rounded up to a power of two. */
  async codeOf(rank: number): Promise<Code> {
    const program = this.engine.programOf(rank);
    const ranks = 2 ** Math.ceil(Math.log2(this.engine.sizeWith(rank)));
    const key = `${program} ${ranks}`;
    const code = this.#code.get(key) ?? (await Code.compile(await this.#transpile(rank), ranks));
    this.#code.set(key, code);
    return code;
  }

  async #transpile(rank: number): Promise<Transpiled> {
    const [program, { engine }] = [this.engine.programOf(rank), this.request];
    const transpiled =
      this.#transpiled.get(program) ??
      (await transpiler.call({ engine, file: this.engine.componentOf(rank), variant: "plain" }));
    this.#transpiled.set(program, transpiled);
    return transpiled;
  }
}
