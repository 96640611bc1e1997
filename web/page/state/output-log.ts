import { signal } from "@preact/signals";
import type { Output } from "../../host";

/** A long output takes long to draw, so it is drawn less often, and Stop stays quick. */
const FEW_LINES = 100;
const SLOW_REVISION_MS = 250;

/** Output as whole lines. An unfinished line shows at once, and grows in its place. */
export class OutputLog {
  readonly lines: Output[] = [];
  readonly linesByRank = new Map<number, Output[]>();
  /** Changes when the lines should be drawn again. */
  readonly revision = signal(0);
  #unfinished = new Map<Output["stream"], Output>();
  #revisionIsDue = false;

  append({ rank, stream, text }: Output): void {
    for (const piece of text.split(/(?<=\n)/)) {
      const line = this.#unfinished.get(stream) ?? this.#startLine(rank, stream);
      line.text += piece;
      if (piece.endsWith("\n")) this.#unfinished.delete(stream);
      else this.#unfinished.set(stream, line);
    }
    this.#scheduleRevision();
  }

  #startLine(rank: number, stream: Output["stream"]): Output {
    const line = { rank, stream, text: "" };
    this.lines.push(line);
    const ranksLines = this.linesByRank.get(rank);
    if (ranksLines) ranksLines.push(line);
    else this.linesByRank.set(rank, [line]);
    return line;
  }

  #scheduleRevision(): void {
    if (this.#revisionIsDue) return;
    this.#revisionIsDue = true;
    const revise = () => {
      this.#revisionIsDue = false;
      this.revision.value++;
    };
    setTimeout(revise, this.lines.length > FEW_LINES ? SLOW_REVISION_MS : 0);
  }
}
