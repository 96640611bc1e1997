// What happens to a rank that computes for long. Its code calls here now and then, through a table
// that host/toolchain/passes/src/ticks.rs has put in.
import type { Engine } from "../../generated/engine";
import type { Stacks } from "./stack";
import { setInTable } from "./table";
import type { Turns } from "./turns";

/** How long it takes, at most, until each of the ranks that compute has had a turn. */
const ROUND_MS = 2000;
/** What all ranks together may still compute once the job has failed, perhaps to say why. */
const GRACE_MS = 1000;

export class Ticks {
  /** The turn in which the last tick came, and when its first did. */
  #turn = { number: -1, began: 0 };
  #ranks = 0;

  constructor(
    private readonly engine: Engine,
    private readonly turns: Turns,
  ) {}

  serve(rank: number, exports: WebAssembly.Exports, stacks: Stacks): void {
    this.#ranks++;
    const table = exports["wasmpi:ticks"];
    if (!(table instanceof WebAssembly.Table)) return;
    let pause: (() => Promise<void>) | undefined;
    setInTable(table, 0, () => (pause = this.#pauseFor(rank, stacks)) !== undefined, [0, 1]);
    setInTable(table, 1, new WebAssembly.Suspending(() => pause?.()), [0, 0]);
  }

  #pauseFor(rank: number, stacks: Stacks): (() => Promise<void>) | undefined {
    const [{ engine, turns }, ranks, now] = [this, this.#ranks, performance.now()];
    if (turns.running !== rank) return undefined;
    if (this.#turn.number !== turns.count) this.#turn = { number: turns.count, began: now };
    const lasted = now - this.#turn.began;
    if (engine.isEnding() && (engine.isStopped() || lasted > GRACE_MS / ranks)) {
      engine.interrupted(rank, stacks.here());
      return () => turns.retire();
    }
    if (ranks > 1 && lasted > ROUND_MS / Math.max(4, ranks) && !engine.isSeeded())
      return () => turns.giveWay(rank);
    return turns.isOutOfBreath(now) ? () => turns.breathe() : undefined;
  }
}
