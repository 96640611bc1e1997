// A trace laid out along one axis, sorted so that what is in view is found by bisection.
import { bisect } from "../../bisect";
import { exact, familyOf, type Family } from "../../trace/calls";
import type { Call, Message, PathStep, Trace } from "../../trace/trace";
import { Lanes } from "./lanes";

/** `Steps` spaces all events evenly in their order, which shows short calls beside long ones. */
export type Axis = "Steps" | "Time";

export interface Bar {
  from: number;
  to: number;
  lane: number;
  family: Family;
  call: Call;
}

/** It leads from one lane to another. */
interface Crossing {
  from: number;
  to: number;
  fromLane: number;
  toLane: number;
}

export interface Arrow extends Crossing {
  message: Message;
}

/** A step of the critical path. Only a transfer changes lanes. */
export interface Leg extends Crossing {
  step: PathStep;
}

export type Item = Bar | Arrow | Leg;

export interface Scene {
  axis: Axis;
  lanes: Lanes;
  /** The axis runs from 0 to this. */
  length: number;
  /** By lane, then by depth of nesting. The bars of one row are in order and do not overlap. */
  bars: Map<number, Bar[][]>;
  /** In order of sending. */
  arrows: Arrow[];
  /** In order. */
  path: Leg[];
  families: Set<Family>;
}

export function layOut(trace: Trace, axis: Axis): Scene {
  const { place, length } = scaleOf(trace, axis);
  const families = new Set<Family>();
  const [lanes, bars] = [new Lanes(trace), new Map<number, Bar[][]>()];
  // Calls that begin at one instant, as they can on a machine, stay in the order of their ends.
  for (const call of trace.calls.toSorted((a, b) => a.start - b.start)) {
    const family = familyOf(call.name);
    families.add(family);
    const lane = lanes.of(call.rank, call.thread);
    const bar = { from: place(call.start), to: place(call.end), lane, family, call };
    const rows = bars.get(lane) ?? [];
    bars.set(lane, rows);
    const row = rows.find((earlier) => (earlier.at(-1)?.to ?? 0) <= bar.from);
    if (row) row.push(bar);
    else rows.push([bar]);
  }
  const arrows = trace.messages.map((message) => ({
    from: place(message.sent),
    to: place(message.received),
    fromLane: lanes.of(message.source, message.sourceThread),
    toLane: lanes.of(message.destination, message.destinationThread),
    message,
  }));
  arrows.sort((a, b) => a.from - b.from);
  const path = trace.path.map((step, index) => ({
    from: place(step.start),
    to: place(step.end),
    fromLane: lanes.of((trace.path[index - 1] ?? step).rank),
    toLane: lanes.of(step.rank),
    step,
  }));
  return { axis, lanes, length, bars, arrows, path, families };
}

function scaleOf(
  { calls, messages, path }: Trace,
  axis: Axis,
): { place: (time: number) => number; length: number } {
  const all = [
    ...[...calls, ...path].flatMap(({ start, end }) => [start, end]),
    ...messages.flatMap(({ sent, received }) => [sent, received]),
  ];
  const moments = Float64Array.from(all, exact)
    .sort()
    .filter((time, index, sorted) => time !== sorted[index - 1]);
  const first = moments[0] ?? 0;
  if (axis === "Time")
    return {
      place: (time) => exact(time) - first,
      length: Math.max(1, (moments.at(-1) ?? 0) - first),
    };
  return {
    place: (time) => bisect(moments, (moment) => moment >= exact(time)),
    length: Math.max(1, moments.length - 1),
  };
}
