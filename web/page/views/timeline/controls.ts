// Turns the pointer, the wheel and the keyboard into changes of a timeline's viewport.
import { signal } from "@preact/signals";
import { bisect } from "../../bisect";
import { goToPlace } from "../parts";
import { paint } from "./paint";
import type { Bar, Item, Scene } from "./scene";
import { LEFT, TOP, Viewport } from "./viewport";

export const ZOOM_STEP = 1.6;
/** A press that moves further than this, in pixels, is a drag and no click. */
const DRAG = 4;

export class TimelineControls {
  /** What the pointer or the keyboard is on, and where its description goes. */
  readonly picked = signal<{ item: Item; x: number; y: number } | undefined>();
  readonly view: Viewport;
  #elements: { scroller: HTMLElement; canvas: HTMLCanvasElement } | undefined;
  #repaintIsDue = false;
  #dragged = 0;
  #lastX = 0;

  constructor(scene: Scene) {
    this.view = new Viewport(scene);
  }

  /** `scroller` holds the canvas, which sticks to its top. Returns what undoes this. */
  attach(scroller: HTMLElement, canvas: HTMLCanvasElement): () => void {
    this.#elements = { scroller, canvas };
    const listening = new AbortController();
    const options = { signal: listening.signal, passive: false };
    canvas.addEventListener("wheel", (event) => this.#wheel(event), options);
    canvas.addEventListener("pointerdown", (event) => this.#press(event), options);
    canvas.addEventListener("pointermove", (event) => this.#move(event), options);
    canvas.addEventListener("click", (event) => this.#click(event), options);
    canvas.addEventListener("mouseleave", () => this.#pick(undefined), options);
    scroller.addEventListener("keydown", (event) => this.#key(event), options);
    scroller.addEventListener("scroll", () => this.repaint(), options);
    const resizing = new ResizeObserver(() => this.repaint());
    resizing.observe(scroller);
    return () => {
      this.#elements = undefined;
      listening.abort();
      resizing.disconnect();
    };
  }

  zoom(factor: number, x?: number): void {
    this.view.zoom(factor, x);
    this.#pick(undefined);
  }

  repaint(): void {
    if (this.#repaintIsDue) return;
    this.#repaintIsDue = true;
    requestAnimationFrame(() => {
      this.#repaintIsDue = false;
      if (!this.#elements) return;
      const { scroller, canvas } = this.#elements;
      const { view } = this;
      Object.assign(view, {
        width: scroller.clientWidth,
        height: scroller.clientHeight,
        scrollTop: scroller.scrollTop,
      });
      canvas.style.height = `${view.height}px`;
      scroller.style.setProperty("--full-height", `${Math.max(view.height, view.fullHeight)}px`);
      paint(canvas, view, this.picked.peek()?.item);
    });
  }

  #pick(item: Item | undefined, x = 0, y = 0): void {
    this.picked.value = item && { item, x, y };
    this.repaint();
  }

  #wheel(event: WheelEvent): void {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const scrolls = this.view.fullHeight > this.view.height;
    if (!sideways && scrolls && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    if (sideways) this.view.pan(event.deltaX);
    this.zoom(sideways ? 1 : ZOOM_STEP ** (-event.deltaY / 100), event.offsetX);
  }

  #press({ pointerId, clientX }: PointerEvent): void {
    this.#elements?.canvas.setPointerCapture(pointerId);
    this.#dragged = 0;
    this.#lastX = clientX;
  }

  #move({ pointerId, clientX, offsetX: x, offsetY: y }: PointerEvent): void {
    if (!this.#elements?.canvas.hasPointerCapture(pointerId)) {
      this.#pick(this.view.itemAt(x, y), x, y);
      return;
    }
    this.#dragged += Math.abs(clientX - this.#lastX);
    this.view.pan(this.#lastX - clientX);
    this.#lastX = clientX;
    this.#pick(undefined);
  }

  #click({ offsetX: x, offsetY: y }: MouseEvent): void {
    if (this.#dragged > DRAG) return;
    this.#pick(this.view.itemAt(x, y), x, y);
    this.#goToSource();
  }

  #goToSource(): void {
    const item = this.picked.value?.item;
    if (!item) return;
    goToPlace("step" in item ? item.step : (("call" in item ? item : item.message).call ?? {}));
  }

  #key(event: KeyboardEvent): void {
    const actions: Record<string, (() => void) | undefined> = {
      "+": () => this.zoom(ZOOM_STEP),
      "=": () => this.zoom(ZOOM_STEP),
      "-": () => this.zoom(1 / ZOOM_STEP),
      "0": () => this.zoom(0),
      ArrowLeft: () => this.#step(0, -1),
      ArrowRight: () => this.#step(0, 1),
      ArrowUp: () => this.#step(-1, 0),
      ArrowDown: () => this.#step(1, 0),
      Enter: () => this.#goToSource(),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  /** Picks the call that is so many lanes and calls from the picked one. */
  #step(lanes: number, calls: number): void {
    const { view } = this;
    const item = this.picked.value?.item;
    const bar =
      item && "call" in item
        ? this.#barFrom(item.lane + lanes, item, calls)
        : this.#barFrom(view.laneAt(TOP), { to: view.from }, 0);
    if (!bar || !this.#elements) return;
    view.reveal(bar);
    const top = view.laneTop(bar.lane);
    this.#elements.scroller.scrollTop +=
      Math.min(0, top - TOP) + Math.max(0, top + view.laneHeight - view.height);
    view.scrollTop = this.#elements.scroller.scrollTop;
    this.#pick(bar, Math.max(LEFT, view.x(bar.from)), view.laneMiddle(bar.lane));
  }

  /** The call of `lane` that is `offset` calls after `mark`, or after the first to last as long. */
  #barFrom(lane: number, mark: Pick<Bar, "to">, offset: number): Bar | undefined {
    const row = this.view.scene.bars.get(lane)?.[0] ?? [];
    const first = bisect(row, ({ to }) => to >= mark.to);
    // On a machine, several calls may end at one instant.
    const index = Math.max(first, row.indexOf(mark as Bar, first));
    return row[Math.min(row.length - 1, index + offset)];
  }
}
