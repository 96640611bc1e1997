// Reads the trace format of `wasmpi run --trace` into what the views draw.
import type { Activity } from "../../host/types";
import { exact } from "./calls";
import { isKnown, isSound } from "./soundness";

export interface Place {
  file?: string;
  line?: number;
}

/** A thread other than a rank's first, which is 0. */
export type Thread = [rank: number, thread: number];

export interface Call extends Place {
  rank: number;
  thread?: number;
  name: string;
  arguments: string;
  /** In microseconds, as all times here. */
  start: number;
  end: number;
  /** How many like polls this stands for. */
  repeats?: number;
  unfinished?: boolean;
}

/** What happens in a call, if it does not happen between two. */
interface InCall {
  call?: Call;
}

/** Its call is the one that moved it: the source's, but for what a one-sided call fetches. */
export interface Message extends InCall {
  source: number;
  destination: number;
  sourceThread?: number;
  destinationThread?: number;
  kind: "point-to-point" | "collective" | "one-sided";
  tag?: number;
  bytes: number;
  /** No receive took it. Then `received` is `sent`. */
  unmatched?: boolean;
  sent: number;
  received: number;
}

export type RegistryEvent = Place &
  InCall & { rank: number; keyval: number; time: number } & (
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

/** A stretch of the critical path. A transfer is on the rank that it reaches. */
export interface PathStep extends Place {
  rank: number;
  start: number;
  end: number;
  activity: Activity;
  /** The name of an MPI procedure, or empty. */
  call: string;
}

export interface Trace {
  ranks: number;
  /** The further threads that called MPI. */
  threads: Thread[];
  calls: Call[];
  messages: Message[];
  registry: RegistryEvent[];
  traffic: Flow[];
  /** How many events came after the recording was full. */
  dropped: number;
  /** The simulated machine whose times these are, if any. */
  machine?: string;
  /** On a machine: the chain of work and transfers that ended last, in order. */
  path: PathStep[];
}

interface TraceFile {
  otherData?: {
    format?: string;
    version: number;
    ranks: number;
    /** Whose the `tid`s are that follow those of the ranks. */
    threads?: Thread[];
    dropped?: number;
    traffic?: Flow[];
    machine?: string;
    critical_path?: (Omit<PathStep, "start" | "end"> & { ts: number; dur: number })[];
  };
  traceEvents: TraceEvent[];
}

type Envelope = Pick<Message, "source" | "destination" | "tag" | "bytes"> & { internal: boolean };

type TraceEvent = { tid: number; ts: number } & (
  | {
      cat: "call";
      name: string;
      dur: number;
      args: Omit<Call, "rank" | "thread" | "name" | "start" | "end">;
    }
  | { cat: "message"; ph: "s"; id: number; args: Envelope }
  | { cat: "unmatched"; args: Envelope }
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
  if (!Number.isInteger(otherData.version)) throw new Error("its version is damaged");
  if (otherData.version > VERSION)
    throw new Error(`it has version ${otherData.version}, from a newer wasmpi`);
  const { ranks } = otherData;
  if (!(Number.isInteger(ranks) && ranks >= 1 && ranks <= MAX_RANKS))
    throw new Error("its number of ranks is damaged");

  try {
    const trace = gather(otherData, traceEvents);
    if (isSound(trace)) return trace;
  } catch {
    // Something that should be a list or an object is not.
  }
  throw new Error("its events are damaged");
}

/** Finds the call that each event is in. A call is written when it ends, after all that is in it. */
class Enclosing {
  readonly #waiting = new Map<number, [time: number, event: InCall][]>();

  add<Event extends InCall>(tid: number, time: number, event: Event): Event {
    const waiting = this.#waiting.get(tid) ?? [];
    this.#waiting.set(tid, waiting);
    waiting.push([exact(time), event]);
    return event;
  }

  close(tid: number, call: Call): Call {
    const [waiting = [], start] = [this.#waiting.get(tid), exact(call.start)];
    const before = waiting.findLastIndex(([time]) => time < start);
    for (const [, event] of waiting.splice(before + 1)) event.call = call;
    return call;
  }
}

function gather(about: NonNullable<TraceFile["otherData"]>, traceEvents: TraceEvent[]): Trace {
  const { ranks, threads = [], dropped = 0, traffic, machine, critical_path = [] } = about;
  const [calls, messages, registry]: [Call[], Message[], RegistryEvent[]] = [[], [], []];
  const [inFlight, enclosing] = [new Map<number, Message>(), new Enclosing()];
  for (const event of traceEvents) {
    const { tid, ts: time } = event;
    const [rank, thread] = threads[tid - ranks] ?? [tid];
    const moved = (message: Omit<Message, "sent" | "received">) =>
      enclosing.add<Message>(tid, time, { ...message, sent: time, received: time });
    if (event.cat === "call") {
      const { args, name, dur } = event;
      calls.push(
        enclosing.close(tid, { ...args, rank, thread, name, start: time, end: time + dur }),
      );
    } else if (event.cat === "attribute") {
      const happened = { ...event.args, rank, time, call: undefined };
      if (isKnown(happened)) registry.push(enclosing.add(tid, time, happened));
    } else if (event.cat === "access") {
      const [{ target, bytes_out: out, bytes_in: back }, kind] = [event.args, "one-sided" as const];
      if (out !== 0)
        messages.push(
          moved({ kind, source: rank, sourceThread: thread, destination: target, bytes: out }),
        );
      if (back !== 0)
        messages.push(
          moved({
            kind,
            source: target,
            destination: rank,
            destinationThread: thread,
            bytes: back,
          }),
        );
    } else if (event.cat === "unmatched") {
      messages.push(moved({ ...opened(event.args), sourceThread: thread, unmatched: true }));
    } else if (event.cat === "message" && event.ph === "s") {
      inFlight.set(event.id, moved({ ...opened(event.args), sourceThread: thread }));
    } else if (event.cat === "message") {
      const message = inFlight.get(event.id);
      if (message)
        messages.push(Object.assign(message, { received: time, destinationThread: thread }));
      inFlight.delete(event.id);
    }
  }
  const flows =
    traffic?.map((flow): Flow => [...flow]) ??
    messages.map(({ source, destination, bytes }): Flow => [source, destination, 1, bytes]);
  const path = critical_path.map(({ ts, dur, ...step }) => ({ ...step, start: ts, end: ts + dur }));
  return { ranks, threads, dropped, calls, messages, registry, traffic: flows, machine, path };
}

function opened({ source, destination, tag, bytes, internal }: Envelope) {
  const kind = internal ? "collective" : "point-to-point";
  return { source, destination, kind, tag, bytes } as const;
}
