// A trace may come from anyone, and the views trust its types.
import type { RegistryEvent, Trace } from "./trace";

type Test = (value: unknown) => boolean;
type Shape = Record<string, Test>;

const text: Test = (value) => typeof value === "string";
const whole: Test = Number.isInteger;
const amount: Test = (value) => typeof value === "number" && value >= 0 && value <= 2 ** 64;

function optional(test: Test): Test {
  return (value) => value === undefined || test(value);
}

const PLACE: Shape = { file: optional(text), line: optional(whole) };

const EVENTS: Record<RegistryEvent["event"], Shape> = {
  "create-keyval": { kind: text, copy: text },
  "free-keyval": {},
  "destroy-keyval": {},
  set: { object: text, value: text },
  delete: { object: text, value: text },
  copy: { object: text, value: text, from: text },
  "copy-callback": { object: text, code: whole },
  "delete-callback": { object: text, code: whole },
};

/** Later releases may record more kinds. */
export function isKnown({ event }: RegistryEvent): boolean {
  return text(event) && Object.hasOwn(EVENTS, event);
}

function fits(shape: Shape): Test {
  const fields = Object.entries(shape);
  return (item) => fields.every(([name, test]) => test((item as Record<string, unknown>)[name]));
}

export function isSound(trace: Trace): boolean {
  const rank: Test = (value) => whole(value) && amount(value) && Number(value) < trace.ranks;
  const span = { rank, start: amount, end: amount, ...PLACE };
  const call = { ...span, name: text, arguments: text };
  const message = { source: rank, destination: rank, bytes: amount, tag: optional(whole) };
  const isEvent = fits({ rank, keyval: whole, time: amount, ...PLACE });
  return (
    amount(trace.dropped) &&
    optional(text)(trace.machine) &&
    trace.threads.every((it) => it.length === 2 && rank(it[0]) && whole(it[1]) && it[1] > 0) &&
    trace.path.every(fits({ ...span, activity: text, call: text })) &&
    trace.calls.every(fits({ ...call, repeats: optional(amount) })) &&
    trace.messages.every(fits({ ...message, sent: amount, received: amount })) &&
    trace.traffic.every(fits({ 0: rank, 1: rank, 2: amount, 3: amount })) &&
    trace.registry.every((event) => isEvent(event) && fits(EVENTS[event.event])(event))
  );
}
