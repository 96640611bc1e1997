// The lanes of a timeline: one for each rank, and below it one for each of its further threads.
import { bisect } from "../../bisect";
import type { Thread, Trace } from "../../trace/trace";

export class Lanes {
  readonly count: number;
  /** In order. */
  readonly #threads: Thread[];
  /** By the lane of a further thread. */
  readonly #labels = new Map<number, string>();

  constructor({ ranks, threads }: Trace) {
    this.count = ranks + threads.length;
    this.#threads = threads.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
    for (const thread of threads) this.#labels.set(this.of(...thread), thread.join("."));
  }

  of(rank: number, thread = 0): number {
    return rank + bisect(this.#threads, (it) => it[0] > rank || (it[0] === rank && it[1] > thread));
  }

  /** `3` for a rank's first thread, and `3.1` for its next. */
  label(lane: number): string {
    const threadsAbove = () => bisect(this.#threads, (thread) => this.of(...thread) > lane);
    return this.#labels.get(lane) ?? String(lane - threadsAbove());
  }
}
