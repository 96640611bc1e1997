// Runs one rank at a time, in the order that the engine chooses. A rank that waits is a suspended
// JSPI stack, which goes on when the promise of its wait is resolved.
import { NoRank, type Engine } from "../../generated/engine";
import { checked } from "./status";

const NOBODY = -1;
/** A rank that sleeps has no `wait` whose result must be stored. */
const SLEEPING = -1;
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export class Turns {
  /** What makes each rank go on. */
  readonly #resume: (() => void)[] = [];
  /** Where each suspended rank wants the result of its `wait`. */
  readonly #results: number[] = [];
  readonly #over: () => void;
  /** Resolves once no rank will run again. */
  readonly finished: Promise<void>;
  /** Called between two turns if it is set, and then unset. */
  chore: (() => void) | undefined;

  constructor(private readonly engine: Engine) {
    let over!: () => void;
    this.finished = new Promise((resolve) => (over = resolve));
    this.#over = over;
  }

  /** Resolves at the rank's first turn. */
  firstTurn(rank: number): Promise<void> {
    return this.#park(rank, SLEEPING);
  }

  /** Gives the turn away, at the job's start or a rank's end. */
  pass(): void {
    this.#giveTurn(NOBODY);
  }

  /** `transport.wait`. */
  wait(rank: number, pause: number, result: number): Promise<void> | undefined {
    const goesOn = checked(this.engine, this.engine.wait(rank, pause, result));
    return goesOn ? undefined : this.#suspend(rank, result >>> 0);
  }

  async sleepUntil(rank: number, deadline: bigint): Promise<void> {
    while (!this.engine.sleepUntil(rank, deadline)) await this.#suspend(rank, SLEEPING);
  }

  #park(rank: number, result: number): Promise<void> {
    this.#results[rank] = result;
    return new Promise((resolve) => (this.#resume[rank] = resolve));
  }

  #suspend(rank: number, result: number): Promise<void> {
    const turn = this.#park(rank, result);
    this.#giveTurn(rank);
    return turn;
  }

  #giveTurn(suspended: number): void {
    let next = this.engine.next(suspended);
    while (next >= 0 && !this.#canGoOn(next)) next = this.engine.next(next);
    const { chore } = this;
    this.chore = undefined;
    if (next === NoRank.Over.valueOf()) return this.#over();
    chore?.();
    if (next >= 0) return this.#resume[next]?.();
    const delay = Number((this.engine.alarm() ?? 0n) - this.engine.time()) / 1e6;
    setTimeout(() => this.pass(), Math.min(delay, LONGEST_TIMEOUT_MS));
  }

  #canGoOn(rank: number): boolean {
    const result = this.#results[rank] ?? SLEEPING;
    return result === SLEEPING || this.engine.resumed(rank, result);
  }
}
