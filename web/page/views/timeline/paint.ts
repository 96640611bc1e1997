// Draws a viewport. The work is bounded by the pixels on the canvas, not by the calls in the trace.
import { bisect } from "../../bisect";
import { duration } from "../../format";
import { FAMILIES } from "../../trace/calls";
import type { Bar, Item } from "./scene";
import { LEFT, TOP, type Viewport } from "./viewport";

const TICK_SPACING = 90;
const COLOURS = [
  "text",
  "muted",
  "surface",
  "border",
  "hover",
  "error",
  "on-bar",
  "path",
  ...FAMILIES.map(({ name }) => name),
] as const;

type Palette = Record<(typeof COLOURS)[number], string>;

export function paint(canvas: HTMLCanvasElement, view: Viewport, picked: Item | undefined): void {
  canvas.width = view.width * devicePixelRatio;
  canvas.height = view.height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const style = getComputedStyle(canvas);
  const palette = Object.fromEntries(
    COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]),
  ) as Palette;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  new Painter(pen, view, palette, picked).paint();
}

class Painter {
  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly view: Viewport,
    private readonly palette: Palette,
    private readonly picked: Item | undefined,
  ) {}

  paint(): void {
    const { pen, view } = this;
    const first = view.laneAt(TOP);
    const lanes = Array.from(
      { length: Math.min(view.scene.lanes.count, view.laneAt(view.height) + 1) - first },
      (_, index) => first + index,
    );
    this.#ruler();
    this.#clip(0);
    for (const lane of lanes) this.#lane(lane);
    this.#clip(LEFT - 1);
    pen.textAlign = "left";
    for (const lane of lanes)
      view.scene.bars.get(lane)?.forEach((row, depth) => this.#row(row, view.barBox(lane, depth)));
    this.#arrows();
    this.#path();
  }

  #clip(left: number): void {
    this.pen.beginPath();
    this.pen.rect(left, TOP, this.view.width, this.view.height);
    this.pen.clip();
  }

  #ruler(): void {
    const { pen, view, palette } = this;
    const least = Math.max(1, TICK_SPACING / view.scale);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const first = Math.ceil(view.from / step) * step;
    for (let tick = first; tick <= view.from + view.span; tick += step) {
      const x = Math.round(view.x(tick));
      pen.fillStyle = palette.border;
      pen.fillRect(x, TOP - 16, 1, Math.min(view.height, view.fullHeight) - TOP + 16);
      pen.fillStyle = palette.muted;
      // Far into a zoomed trace, three digits would make all ticks read alike.
      const time =
        first > 50 * step && tick > first
          ? `+${duration((tick - first) / 1000)}`
          : duration(tick / 1000);
      const label = view.scene.axis === "Steps" ? tick.toLocaleString("en") : time;
      if (x + 4 + pen.measureText(label).width < view.width) pen.fillText(label, x + 4, TOP - 11);
    }
    pen.textAlign = "right";
    pen.fillStyle = palette.muted;
    pen.fillText("rank", LEFT - 10, TOP - 11);
  }

  #lane(lane: number): void {
    const { pen, view, palette } = this;
    pen.fillStyle = palette.hover;
    if (lane % 2 === 0) pen.fillRect(0, view.laneTop(lane), view.width, view.laneHeight);
    pen.fillStyle = palette.text;
    pen.fillText(view.scene.lanes.label(lane), LEFT - 10, view.laneMiddle(lane));
  }

  #row(row: Bar[], [top, height]: [number, number]): void {
    const { pen, view, palette } = this;
    let index = bisect(row, ({ to }) => to >= view.from);
    for (let bar = row[index]; bar && view.x(bar.from) < view.width; bar = row[index]) {
      const left = Math.max(view.x(bar.from), LEFT - 5);
      const width = Math.max(1.5, Math.min(view.x(bar.to), view.width + 5) - left);
      pen.fillStyle = palette[bar.family];
      if (width < 5) pen.fillRect(left, top, width, height);
      else this.#wideBar(bar, left, top, width, height);
      if (bar === this.picked || bar.call.unfinished) {
        pen.strokeStyle = bar === this.picked ? palette.text : palette.error;
        pen.lineWidth = 2;
        pen.strokeRect(left, top, width, height);
      }
      // Skips the bars that this one covers.
      const covered = view.positionAt(left + width);
      index = bisect(row, ({ to }) => to > covered, index + 1);
    }
  }

  #wideBar({ call }: Bar, left: number, top: number, width: number, height: number): void {
    const { pen } = this;
    pen.beginPath();
    pen.roundRect(left, top, width, height, 3);
    pen.fill();
    if (width < 24 || height < 12) return;
    const label = call.name.replace("MPI_", "");
    pen.fillStyle = this.palette["on-bar"];
    if (pen.measureText(label).width + 8 <= width)
      pen.fillText(label, Math.max(left, LEFT) + 4, top + height / 2);
  }

  #arrows(): void {
    const { pen, view, palette } = this;
    const arrows = view.arrows();
    const crowding = Math.max(0.15, Math.min(0.85, 12 / Math.sqrt(arrows.length)));
    for (const arrow of arrows) {
      const [x0, y0, x1, y1] = view.ends(arrow);
      if (Math.max(y0, y1) < TOP || Math.min(y0, y1) > view.height) continue;
      const { kind, unmatched } = arrow.message;
      const isStressed = arrow === this.picked || unmatched;
      pen.strokeStyle = pen.fillStyle = unmatched ? palette.error : palette.text;
      pen.globalAlpha = isStressed ? 1 : crowding * (kind === "collective" ? 0.5 : 1);
      pen.lineWidth = isStressed ? 2 : 1;
      pen.beginPath();
      pen.moveTo(x0, y0);
      pen.lineTo(x1, y1);
      pen.stroke();
      if (unmatched) this.#cross(x1, y1);
      if (unmatched || crowding < 0.5) continue;
      const angle = Math.atan2(y1 - y0, x1 - x0);
      pen.beginPath();
      pen.moveTo(x1, y1);
      for (const barb of [-0.4, 0.4])
        pen.lineTo(x1 - 7 * Math.cos(angle + barb), y1 - 7 * Math.sin(angle + barb));
      pen.fill();
    }
  }

  #path(): void {
    const { pen, view } = this;
    Object.assign(pen, { strokeStyle: this.palette.path, lineJoin: "round", lineWidth: 3 });
    pen.globalAlpha = 0.85;
    pen.beginPath();
    for (const leg of view.legs()) {
      const [x0, y0, x1, y1] = view.legEnds(leg);
      pen.lineTo(x0, y0);
      pen.lineTo(x1, y1);
    }
    pen.stroke();
  }

  #cross(x: number, y: number): void {
    const { pen } = this;
    pen.beginPath();
    for (const [dx, dy] of [
      [5, 0],
      [0, 5],
    ] as const) {
      pen.moveTo(x - dx, y - dy);
      pen.lineTo(x + dx, y + dy);
    }
    pen.stroke();
  }
}
