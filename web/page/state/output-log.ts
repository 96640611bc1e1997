import { signal } from "@preact/signals";
import type { Output } from "../../host";

/** Output as whole lines. An unfinished line shows at once, and grows in its place. */
export class OutputLog {
  readonly lines: Output[] = [];
  readonly linesByRank = new Map<number, Output[]>();
  /** Changes at most once a frame, however fast the program prints. */
  readonly revision = signal(0);
  #unfinished = new Map<Output["stream"], Output>();
  #frameRequested = false;

  append({ rank, stream, text }: Output): void {
    for (const piece of text.split(/(?<=\n)/)) {
      const line = this.#unfinished.get(stream) ?? this.#startLine(rank, stream);
      line.text += piece;
      if (piece.endsWith("\n")) this.#unfinished.delete(stream);
      else this.#unfinished.set(stream, line);
    }
    this.#requestFrame();
  }

  #startLine(rank: number, stream: Output["stream"]): Output {
    const line = { rank, stream, text: "" };
    this.lines.push(line);
    const ranksLines = this.linesByRank.get(rank);
    if (ranksLines) ranksLines.push(line);
    else this.linesByRank.set(rank, [line]);
    return line;
  }

  #requestFrame(): void {
    if (this.#frameRequested) return;
    this.#frameRequested = true;
    requestAnimationFrame(() => {
      this.#frameRequested = false;
      this.revision.value++;
    });
  }
}
