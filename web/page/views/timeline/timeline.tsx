import { signal } from "@preact/signals";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { count, doing, duration, size } from "../../format";
import { theme } from "../../state/theme";
import { FAMILIES } from "../../trace/calls";
import type { Call, Message, PathStep, Trace } from "../../trace/trace";
import { IconButton } from "../icon-button";
import { Choice } from "../parts";
import { TimelineControls, ZOOM_STEP } from "./controls";
import { layOut, type Axis, type Item } from "./scene";

/** In microseconds. Within one tick of a clock, events are set nanoseconds apart, in their order. */
const UNRESOLVED = 0.1;

const axis = signal<Axis>("Steps");

export function Timeline({ trace }: { trace: Trace }) {
  const isSimulated = trace.machine !== undefined;
  const along = isSimulated ? "Time" : axis.value;
  const controls = useMemo(() => new TimelineControls(layOut(trace, along)), [trace, along]);
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(
    () =>
      scroller.current && canvas.current
        ? controls.attach(scroller.current, canvas.current)
        : undefined,
    [controls],
  );
  useEffect(() => controls.repaint(), [controls, theme.value]);
  return (
    <>
      <div class="tools">
        {isSimulated ? (
          <span>Simulated time on {trace.machine}</span>
        ) : (
          <Choice label="Axis" options={["Steps", "Time"]} chosen={axis} />
        )}
        <IconButton
          icon="minus"
          label="Zoom out"
          class="quiet"
          onClick={() => controls.zoom(1 / ZOOM_STEP)}
        />
        <IconButton
          icon="plus"
          label="Zoom in"
          class="quiet"
          onClick={() => controls.zoom(ZOOM_STEP)}
        />
        <button type="button" class="quiet" onClick={() => controls.zoom(0)}>
          Fit
        </button>
        <span class="note last">
          {count(trace.calls.length, "call")}, {count(trace.messages.length, "message")}
        </span>
      </div>
      <div class="timeline">
        <div
          class="scroller"
          ref={scroller}
          tabIndex={0}
          role="application"
          aria-label="Timeline. Arrow keys pick a call, Enter shows its line, plus and minus zoom."
        >
          <div>
            <canvas ref={canvas} />
          </div>
        </div>
        <Tooltip controls={controls} isSimulated={isSimulated} />
      </div>
      <ul class="legend">
        {FAMILIES.filter(({ name }) => controls.view.scene.families.has(name)).map(({ name }) => (
          <li key={name} style={{ "--colour": `var(--${name})` }}>
            {name}
          </li>
        ))}
        {trace.messages.some(({ unmatched }) => unmatched) && (
          <li style={{ "--colour": "var(--error)" }}>unmatched send</li>
        )}
        {trace.path.length > 0 && (
          <li
            class="thin"
            style={{ "--colour": "var(--path)" }}
            title="The chain of work and transfers that ended last. Only shortening it shortens the run"
          >
            critical path
          </li>
        )}
      </ul>
    </>
  );
}

function Tooltip(props: { controls: TimelineControls; isSimulated: boolean }) {
  const { picked, view } = props.controls;
  if (!picked.value) return null;
  const { item, x, y } = picked.value;
  const [title, ...details] = describe(item, props.isSimulated);
  // It slides along its own width as the pointer crosses the canvas, so it never leaves it.
  const translate = `${(-100 * x) / view.width}% ${y > view.height / 2 ? "calc(-100% - 18px)" : "18px"}`;
  return (
    <div
      class="tooltip"
      role="tooltip"
      aria-live="polite"
      style={{ left: `${x}px`, top: `${y}px`, translate }}
    >
      <strong>{title}</strong>
      {details.map((detail) => detail && <div key={detail}>{detail}</div>)}
    </div>
  );
}

function describe(item: Item, isSimulated: boolean): string[] {
  if ("call" in item) return describeCall(item.call, isSimulated);
  return "step" in item ? describeStep(item.step) : describeMessage(item.message);
}

function describeCall(call: Call, isSimulated: boolean): string[] {
  const { name, start, end, repeats, unfinished } = call;
  const isResolved = isSimulated || end - start >= UNRESOLVED;
  const took = isResolved ? duration(end - start) : "too short for the clock";
  return [
    repeats ? `${name} × ${repeats.toLocaleString("en")}` : name,
    call.arguments,
    whereabouts(call, unfinished ? "never returned" : took),
  ];
}

function describeStep(step: PathStep): string[] {
  return ["Critical path", doing(step), whereabouts(step, duration(step.end - step.start))];
}

function whereabouts(
  { rank, thread, file, line }: Pick<Call, "rank" | "thread" | "file" | "line">,
  time: string,
): string {
  const place = file && line ? `, ${file.split("/").at(-1) ?? file}:${line}` : "";
  return `rank ${rank}, ${thread ? `thread ${thread}, ` : ""}${time}${place}`;
}

function describeMessage({ source, destination, tag, bytes, kind, unmatched }: Message): string[] {
  const kinds = {
    "point-to-point": `tag ${tag}`,
    collective: "part of a collective",
    "one-sided": kind,
  };
  const fate = unmatched ? ", never received" : "";
  return [`Rank ${source} → rank ${destination}`, `${size(bytes)}, ${kinds[kind]}${fate}`];
}
