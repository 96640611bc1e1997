// Runs one rank at a time, in the order that the engine chooses. A rank that waits is a suspended
// JSPI stack, which goes on when the promise of its wait is resolved.
import { NoRank, type Engine } from "../../generated/engine";

const NOBODY = -1;
/** A browser's timer waits at least this long. */
const SHORTEST_TIMEOUT_MS = 4;
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** How often the worker returns to its event loop, where it hears of Stop. */
const BREATH_MS = 100;
const TURNS_PER_LOOK_AT_CLOCK = 64;
/** How long ranks that sleep may put off the end of a job that has failed. */
const SLEEPERS_GRACE_MS = 1000;

type Place = "asleep" | "kernel" | "engine";

export class Turns {
  /** What makes each rank go on. */
  readonly #resume: (() => void)[] = [];
  /** Whom to ask whether each suspended rank may go on. A sleeper asks for itself. */
  readonly #places: Place[] = [];
  readonly #over: () => void;
  /** Resolves once no rank will run again. */
  readonly finished: Promise<void>;
  /** Called between two turns if it is set, and then unset. */
  betweenTurns: (() => void) | undefined;

  /** The rank whose turn it is or was last, and how many turns there have been. */
  running = NOBODY;
  count = 0;
  #lastBreath = 0;
  /** The timer that ends a time in which all ranks wait. */
  #idle: ReturnType<typeof setTimeout> | undefined;
  #lastMoment = Infinity;

  constructor(
    private readonly engine: Engine,
    private readonly onTurn: (rank: number) => void,
  ) {
    let over!: () => void;
    this.finished = new Promise((resolve) => (over = resolve));
    this.#over = over;
  }

  /** Resolves at the rank's first turn. */
  firstTurn(rank: number): Promise<void> {
    return this.#park(rank, "asleep");
  }

  /** Gives the turn away, at the job's start or a rank's end. */
  pass(): void {
    this.#giveTurn(NOBODY);
  }

  /** Lets other ranks run before one that could go on. */
  giveWay(rank: number): Promise<void> {
    this.engine.rouse(rank);
    return this.#suspend(rank, "asleep");
  }

  /** Ends the last turn of the running rank. */
  retire(): Promise<never> {
    this.pass();
    return new Promise(() => undefined);
  }

  isOutOfBreath(now: number): boolean {
    return now - this.#lastBreath > BREATH_MS;
  }

  /** Resolves in a later task. A timer would be slower. */
  breathe(): Promise<void> {
    this.#lastBreath = performance.now();
    const { port1, port2 } = new MessageChannel();
    port2.postMessage(null);
    return new Promise((resolve) => (port1.onmessage = () => resolve(port1.close())));
  }

  /** Ranks have been woken from outside. */
  wake(): void {
    if (this.#idle !== undefined) this.pass();
  }

  /** For a call that the engine has suspended. */
  waitForEngine(rank: number): Promise<void> {
    return this.#suspend(rank, "engine");
  }

  /** `kernel.wait`. */
  waitForSystem(rank: number): Promise<void> | undefined {
    return this.engine.systemWait(rank) ? undefined : this.#suspend(rank, "kernel");
  }

  async sleepUntil(rank: number, deadline: bigint): Promise<void> {
    while (!this.engine.sleepUntil(rank, deadline)) await this.#suspend(rank, "asleep");
  }

  #park(rank: number, place: Place): Promise<void> {
    this.#places[rank] = place;
    return new Promise((resolve) => (this.#resume[rank] = resolve));
  }

  #suspend(rank: number, place: Place): Promise<void> {
    const turn = this.#park(rank, place);
    this.#giveTurn(rank);
    return turn;
  }

  #giveTurn(suspended: number): void {
    if (this.#idle !== undefined) clearTimeout(this.#idle);
    this.#idle = undefined;
    let [next, delay] = [this.engine.next(suspended), 0];
    for (;;) {
      if (next >= 0 && !this.#canGoOn(next)) next = this.engine.next(next);
      else if (next !== NoRank.Idle.valueOf()) break;
      else if ((delay = this.#untilAlarm()) > SHORTEST_TIMEOUT_MS) break;
      else next = this.engine.next(NOBODY);
    }
    const { betweenTurns } = this;
    this.betweenTurns = undefined;
    if (next === NoRank.Over.valueOf()) return this.#over();
    betweenTurns?.();
    if (next >= 0) return this.#begin(next);
    if (this.engine.isEnding()) {
      const now = performance.now();
      this.#lastMoment = Math.min(this.#lastMoment, now + SLEEPERS_GRACE_MS);
      if (this.engine.isStopped() || now + delay > this.#lastMoment) return this.#over();
    }
    this.#idle = setTimeout(() => this.pass(), Math.min(delay - 1, LONGEST_TIMEOUT_MS));
  }

  #begin(rank: number): void {
    const resume = this.#resume[rank];
    this.onTurn((this.running = rank));
    if (++this.count % TURNS_PER_LOOK_AT_CLOCK === 0 && this.isOutOfBreath(performance.now()))
      void this.breathe().then(resume);
    else resume?.();
  }

  #untilAlarm(): number {
    const alarm = this.engine.alarm();
    return alarm === undefined ? Infinity : Number(alarm - this.engine.time()) / 1e6;
  }

  #canGoOn(rank: number): boolean {
    // A rank that was spawned has none before its first turn.
    const place = this.#places[rank] ?? "asleep";
    if (place === "engine") return this.engine.resumed(rank);
    return place === "asleep" || this.engine.systemResumed(rank);
  }
}
