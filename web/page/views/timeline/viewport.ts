// Which part of a scene is on the canvas, and what lies under a point of it.
import { bisect } from "../../bisect";
import type { Arrow, Bar, Item, Leg, Scene } from "./scene";

export const LEFT = 46;
export const TOP = 26;
const RIGHT = 14;
/** The least leaves a bar high enough for its name. */
const LANE_HEIGHTS = { least: 16, most: 88 };
const LEAST_BAR_HEIGHT = 13;
/** The length and the drop of the stub that stands for a message that nobody received. */
const STUB = 12;
const MAX_ARROWS = 1200;
/** How near, in pixels, the pointer must come to something thin. */
const REACH = 3;

type Segment = [x0: number, y0: number, x1: number, y1: number];

export class Viewport {
  width = 0;
  height = 0;
  scrollTop = 0;
  from = 0;
  span: number;

  constructor(readonly scene: Scene) {
    this.span = scene.length;
  }

  get laneHeight(): number {
    return clamp(
      Math.floor((this.height - TOP) / this.scene.lanes.count),
      LANE_HEIGHTS.least,
      LANE_HEIGHTS.most,
    );
  }

  get fullHeight(): number {
    return TOP + this.scene.lanes.count * this.laneHeight;
  }

  /** Pixels for each unit of the axis. */
  get scale(): number {
    return Math.max(1, this.width - LEFT - RIGHT) / this.span;
  }

  x(position: number): number {
    return LEFT + (position - this.from) * this.scale;
  }

  positionAt(x: number): number {
    return this.from + (x - LEFT) / this.scale;
  }

  laneTop(lane: number): number {
    return TOP + lane * this.laneHeight - this.scrollTop;
  }

  laneMiddle(lane: number): number {
    return this.laneTop(lane + 0.5);
  }

  laneAt(y: number): number {
    return Math.floor((y - TOP + this.scrollTop) / this.laneHeight);
  }

  /** The top and the height of a bar. A call made in a callback lies over the foot of its caller. */
  barBox(lane: number, depth: number): [top: number, height: number] {
    const full = clamp(this.laneHeight * 0.6, LEAST_BAR_HEIGHT, 30);
    const height = full * 0.6 ** Math.min(depth, 3);
    return [this.laneMiddle(lane) + full / 2 - height, height];
  }

  /** Magnifies by `factor`, keeping what is at `x` in its place. */
  zoom(factor: number, x = this.width / 2): void {
    const fixed = this.positionAt(x);
    this.span = clamp(this.span / factor, Math.min(4, this.scene.length), this.scene.length);
    this.pan(this.x(fixed) - x);
  }

  pan(pixels: number): void {
    this.from = clamp(this.from + pixels / this.scale, 0, this.scene.length - this.span);
  }

  reveal({ from, to }: Bar): void {
    if (to < this.from || from > this.from + this.span) this.pan(this.x(from) - this.width / 2);
  }

  /** The arrows in view, evenly thinned out if they would be a blur. */
  arrows(): Arrow[] {
    const { arrows } = this.scene;
    const sent = bisect(arrows, ({ from }) => from > this.from + this.span);
    const inView = arrows.slice(0, sent).filter(({ to }) => to >= this.from);
    // A fixed stride would fall in step with the program's own pattern, and show only some ranks.
    const stride = inView.length / MAX_ARROWS;
    if (stride <= 1) return inView;
    const sample = Array.from(
      { length: MAX_ARROWS },
      (_, index) => inView[Math.floor((index + ((index * 0.618) % 1)) * stride)] as Arrow,
    );
    return [...sample, ...inView.filter(({ message }) => message.unmatched).slice(0, MAX_ARROWS)];
  }

  /** A bar comes first, since the critical path runs through many. */
  itemAt(x: number, y: number): Item | undefined {
    if (x < LEFT || y < TOP) return undefined;
    return (
      this.#barAt(x, y) ??
      this.legs().find((leg) => isNear(x, y, this.legEnds(leg))) ??
      this.arrows().find((arrow) => isNear(x, y, this.ends(arrow)))
    );
  }

  /** The legs of the critical path that are in view, at most one for each pixel. */
  legs(): Leg[] {
    const [{ path }, legs] = [this.scene, [] as Leg[]];
    let index = bisect(path, ({ to }) => to >= this.from);
    for (let leg = path[index]; leg && leg.from <= this.from + this.span; leg = path[index]) {
      legs.push(leg);
      const covered = leg.from + 1 / this.scale;
      index = bisect(path, ({ to }) => to > covered, index + 1);
    }
    return legs;
  }

  legEnds({ from, to, fromLane, toLane }: Leg): Segment {
    // Under the bars' names, not through them.
    const y = (lane: number) => this.laneMiddle(lane) + Math.min(8, this.laneHeight / 2);
    return [this.x(from), y(fromLane), this.x(to), y(toLane)];
  }

  #barAt(x: number, y: number): Bar | undefined {
    const lane = this.laneAt(y);
    const rows = this.scene.bars.get(lane) ?? [];
    const position = this.positionAt(x);
    for (const slack of [0, REACH / this.scale]) {
      for (const [depth, row] of [...rows.entries()].reverse()) {
        const bar = row[bisect(row, ({ to }) => to >= position - slack)];
        const [top, height] = this.barBox(lane, depth);
        if (bar && bar.from <= position + slack && y >= top && y <= top + height) return bar;
      }
    }
    return undefined;
  }

  /** An arrow runs from the edge of the sender's bar to the edge of the receiver's. */
  ends({ from, to, fromLane, toLane, message }: Arrow): Segment {
    const edge = (Math.sign(toLane - fromLane) * this.barBox(0, 0)[1]) / 2;
    if (message.unmatched) {
      const [x, y] = [this.x(from), this.laneMiddle(fromLane) + edge];
      return [x, y, x + STUB, y + Math.sign(edge) * STUB];
    }
    return [
      this.x(from),
      this.laneMiddle(fromLane) + edge,
      this.x(to),
      this.laneMiddle(toLane) - edge,
    ];
  }
}

function isNear(x: number, y: number, [x0, y0, x1, y1]: Segment): boolean {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = clamp(((x - x0) * dx + (y - y0) * dy) / (dx ** 2 + dy ** 2), 0, 1);
  return Math.hypot(x0 + along * dx - x, y0 + along * dy - y) <= REACH;
}

function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}
