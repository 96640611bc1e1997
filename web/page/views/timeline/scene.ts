// A trace laid out along one axis, sorted so that what is in view is found by bisection.
import type { Call, Message, Trace } from "../../trace/trace";

/** `Steps` spaces all events evenly in their order, which shows short calls beside long ones. */
export type Axis = "Steps" | "Time";

/** The first that fits a call's name gives its colour. */
export const FAMILIES = [
  { name: "send", pattern: /^MPI_I?[bsr]?send/i },
  { name: "receive", pattern: /^MPI_I?m?(recv|probe)/i },
  { name: "wait", pattern: /^MPI_(Wait|Test)/ },
  { name: "attribute", pattern: /attr|keyval/i },
  {
    name: "one-sided",
    pattern: /^MPI_(Win_|R?(put|get)(_c)?$|R?(get_)?accumulate|Fetch_|Compare_)/i,
  },
  {
    name: "collective",
    pattern:
      /barrier|bcast|reduce|gather|scatter|alltoall|scan|_i?dup|_split|(comm|cart|graph)_create($|_[gaf])/i,
  },
  { name: "other", pattern: /^/ },
] as const;

export type Family = (typeof FAMILIES)[number]["name"];

export interface Bar {
  from: number;
  to: number;
  family: Family;
  call: Call;
}

export interface Arrow {
  from: number;
  to: number;
  message: Message;
}

export interface Scene {
  axis: Axis;
  ranks: number;
  /** The axis runs from 0 to this. */
  length: number;
  /** By rank, then by depth of nesting. The bars of one row are in order and do not overlap. */
  lanes: Map<number, Bar[][]>;
  /** In order of sending. */
  arrows: Arrow[];
  families: Set<Family>;
}

export function layOut(trace: Trace, axis: Axis): Scene {
  const { place, length } = scaleOf(trace, axis);
  const families = new Map<string, Family>();
  const lanes = new Map<number, Bar[][]>();
  for (const call of trace.calls.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const family =
      families.get(call.name) ??
      FAMILIES.find(({ pattern }) => pattern.test(call.name))?.name ??
      "other";
    families.set(call.name, family);
    const bar = { from: place(call.start), to: place(call.end), family, call };
    const rows = lanes.get(call.rank) ?? [];
    lanes.set(call.rank, rows);
    const row = rows.find((bars) => (bars.at(-1)?.to ?? 0) <= bar.from);
    if (row) row.push(bar);
    else rows.push([bar]);
  }
  const arrows = trace.messages.map((message) => ({
    from: place(message.sent),
    to: place(message.received),
    message,
  }));
  arrows.sort((a, b) => a.from - b.from);
  return { axis, ranks: trace.ranks, length, lanes, arrows, families: new Set(families.values()) };
}

function scaleOf(
  { calls, messages }: Trace,
  axis: Axis,
): { place: (time: number) => number; length: number } {
  // Whole nanoseconds, since a start plus a duration is inexact in microseconds.
  const exact = (time: number) => Math.round(time * 1000);
  const all = [
    ...calls.flatMap(({ start, end }) => [start, end]),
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

/** The index of the first item from `low` on that is `reached`, as are all after it. */
export function bisect<Item>(
  items: ArrayLike<Item>,
  reached: (item: Item) => boolean,
  low = 0,
): number {
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (reached(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}
