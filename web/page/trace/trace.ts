// Reads the trace format of `wasmpi run --trace` into what the views draw.

export interface Place {
  file?: string;
  line?: number;
}

export interface Call extends Place {
  rank: number;
  name: string;
  arguments: string;
  /** In microseconds, as all times here. */
  start: number;
  end: number;
  /** How many like polls this stands for. */
  repeats?: number;
  unfinished?: boolean;
}

export interface Message {
  source: number;
  destination: number;
  /** Absent for one-sided access. */
  tag?: number;
  bytes: number;
  /** The library sent it, as part of a collective. */
  internal: boolean;
  sent: number;
  received: number;
}

export type RegistryEvent = Place & { rank: number; keyval: number } & (
    | {
        event: "create-keyval";
        kind: string;
        copy: "skip" | "same-value" | "callback";
        delete: boolean;
      }
    | { event: "free-keyval" | "destroy-keyval" }
    | { event: "set" | "delete"; object: string; value: string }
    | { event: "copy"; object: string; value: string; from: string }
    | { event: "copy-callback"; object: string; code: number; copied: boolean }
    | { event: "delete-callback"; object: string; code: number }
  );

export type Flow = [source: number, destination: number, messages: number, bytes: number];

export interface Trace {
  ranks: number;
  calls: Call[];
  messages: Message[];
  registry: RegistryEvent[];
  traffic: Flow[];
  /** How many events came after the recording was full. */
  dropped: number;
}

interface TraceFile {
  otherData?: { format?: string; version: number; ranks: number; dropped: number; traffic: Flow[] };
  traceEvents: TraceEvent[];
}

type TraceEvent = { tid: number; ts: number } & (
  | { cat: "call"; name: string; dur: number; args: Omit<Call, "rank" | "name" | "start" | "end"> }
  | { cat: "message"; ph: "s"; id: number; args: Omit<Message, "sent" | "received"> }
  | { cat: "message"; ph: "f"; id: number }
  | { cat: "access"; args: { target: number; bytes_out: number; bytes_in: number } }
  | { cat: "attribute"; args: RegistryEvent }
);

const VERSION = 1;
const MAX_RANKS = 1_000_000;

function readJson(json: string): TraceFile {
  try {
    return (JSON.parse(json) ?? {}) as TraceFile;
  } catch (cause) {
    throw new Error("it is not JSON, or is cut short", { cause });
  }
}

export function parseTrace(json: string): Trace {
  const { otherData, traceEvents } = readJson(json);
  if (otherData?.format !== "wasmpi-trace")
    throw new Error("it was not written by wasmpi run --trace");
  if (otherData.version > VERSION)
    throw new Error(`it has version ${otherData.version}, from a newer wasmpi`);
  const { ranks, dropped, traffic } = otherData;
  if (!(Number.isInteger(ranks) && ranks >= 1 && ranks <= MAX_RANKS))
    throw new Error("its number of ranks is damaged");

  const trace: Trace = {
    ranks,
    dropped,
    traffic: traffic.map((flow) => [...flow]),
    calls: [],
    messages: [],
    registry: [],
  };
  const inFlight = new Map<number, Message>();
  for (const event of traceEvents) {
    const { tid: rank, ts: time } = event;
    if (event.cat === "call") {
      trace.calls.push({
        ...event.args,
        rank,
        name: event.name,
        start: time,
        end: time + event.dur,
      });
    } else if (event.cat === "attribute") {
      trace.registry.push({ ...event.args, rank });
    } else if (event.cat === "access") {
      const { target, bytes_out: out, bytes_in: back } = event.args;
      const [source, destination] = out > 0 ? [rank, target] : [target, rank];
      trace.messages.push({
        source,
        destination,
        bytes: out || back,
        internal: false,
        sent: time,
        received: time,
      });
    } else if (event.cat === "message" && event.ph === "s") {
      inFlight.set(event.id, { ...event.args, sent: time, received: time });
    } else if (event.cat === "message") {
      const message = inFlight.get(event.id);
      if (message) trace.messages.push({ ...message, received: time });
      inFlight.delete(event.id);
    }
  }
  return trace;
}
