//! Writes a trace in Chrome's trace-event format: one process, and a thread for each rank and
//! for each further thread of a rank that calls MPI.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{Event, Lane, Trace};
use crate::contract::{Envelope, is_internal};
use crate::events::OpenCall;
use crate::source::{Location, Visit};

/// Perfetto takes thread 0 for the thread with the process's number, so any other number would put
/// two ranks in one lane.
const PROCESS: u32 = 0;

/// What the format calls a thread. The first thread of a rank has the rank's number, and the others
/// follow the last rank.
type Tid = u32;

impl Trace {
    fn further_lanes(&self, size: u32, unfinished: &[OpenCall]) -> BTreeMap<Lane, Tid> {
        let lanes = self.events.iter().flat_map(|event| match *event {
            Event::Call { lane, .. }
            | Event::Access { origin: lane, .. }
            | Event::Attribute { lane, .. } => [lane; 2],
            Event::Message { ref envelope, sender, matched, .. } => {
                [(envelope.source, sender), (envelope.destination, matched.map_or(0, |it| it.1))]
            }
        });
        let lanes = lanes.chain(unfinished.iter().map(|call| (call.rank, call.thread)));
        let mut tids = BTreeMap::from_iter(lanes.filter(|lane| lane.1 > 0).map(|lane| (lane, 0)));
        tids.values_mut().zip(size..).for_each(|(tid, next)| *tid = next);
        tids
    }

    /// The trace of a job of `size` ranks, an event to a line. `more` goes into its `otherData`.
    pub fn to_json(
        &self,
        size: u32,
        unfinished: Vec<OpenCall>,
        more: Map<String, Value>,
    ) -> String {
        let traffic = self.traffic.iter();
        let traffic: Vec<_> =
            traffic.map(|(pair, totals)| (pair.0, pair.1, totals.0, totals.1)).collect();
        let mut about = json!({
            "format": "wasmpi-trace", "version": 1, "ranks": size, "dropped": self.dropped,
            "traffic": traffic,
        });
        let further = self.further_lanes(size, &unfinished);
        let tid = |lane: Lane| further.get(&lane).copied().unwrap_or(lane.0);
        if !further.is_empty() {
            about["threads"] = json!(Vec::from_iter(further.keys()));
        }
        more.into_iter().for_each(|(key, value)| about[key] = value);
        let title = metadata(0, "process_name", json!({ "name": "wasmpi" }));
        let mut text = format!(r#"{{"otherData":{about},"displayTimeUnit":"ns","traceEvents":["#);
        text += &format!("\n{title}");
        // Written one at a time, since a tree of the whole would be many times its size.
        let mut write = |event: Value| text += &format!(",\n{event}");

        for rank in 0..size {
            write(metadata(rank, "thread_name", json!({ "name": format!("rank {rank}") })));
            write(metadata(rank, "thread_sort_index", json!({ "sort_index": rank })));
        }
        for (&(rank, thread), &tid) in &further {
            let name = format!("rank {rank}, thread {thread}");
            write(metadata(tid, "thread_name", json!({ "name": name })));
            write(metadata(tid, "thread_sort_index", json!({ "sort_index": rank })));
        }
        for (id, event) in self.events.iter().enumerate() {
            match event {
                Event::Call { lane, visit, start, end, repeats } => {
                    let mut call = call(tid(*lane), visit, *start, *end);
                    if *repeats > 1 {
                        call["args"]["repeats"] = json!(repeats);
                    }
                    write(call);
                }
                &Event::Message {
                    ref envelope,
                    sender,
                    sent,
                    matched: Some((matched, receiver, in_call)),
                } => {
                    let from = (tid((envelope.source, sender)), sent);
                    let to = (tid((envelope.destination, receiver)), matched);
                    message(id, envelope, from, to, in_call).into_iter().for_each(&mut write);
                }
                &Event::Message { ref envelope, sender, sent, matched: None } => {
                    write(instant(
                        tid((envelope.source, sender)),
                        "unmatched",
                        "unmatched",
                        sent,
                        describe(envelope),
                    ));
                }
                &Event::Access { origin, target, bytes_out, bytes_in, time } => {
                    let args =
                        json!({ "target": target, "bytes_out": bytes_out, "bytes_in": bytes_in });
                    write(instant(tid(origin), "access", "access", time, args));
                }
                Event::Attribute { lane, event, line, time } => {
                    let args = with_line(json!(event), line.as_ref());
                    write(instant(tid(*lane), "attribute", event.name(), *time, args));
                }
            }
        }
        let end = unfinished.iter().map(|call| call.start).fold(self.end, u64::max);
        for OpenCall { rank, thread, visit, start } in unfinished {
            // A little longer than all else, so that even the last to begin can be seen.
            let mut call =
                call(tid((rank, thread)), &visit, start, end.saturating_add(end / 20 + 1));
            call["args"]["unfinished"] = json!(true);
            write(call);
        }
        text + "\n]}\n"
    }
}

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1000.0
}

fn event(phase: &str, tid: Tid, category: &str, name: &str, time: u64) -> Value {
    let time = microseconds(time);
    json!({ "ph": phase, "pid": PROCESS, "tid": tid, "cat": category, "name": name, "ts": time })
}

fn metadata(tid: Tid, name: &str, args: Value) -> Value {
    json!({ "ph": "M", "pid": PROCESS, "tid": tid, "name": name, "args": args })
}

fn with_line(mut args: Value, line: Option<&Arc<Location>>) -> Value {
    if let Some(location) = line {
        (args["file"], args["line"]) = (json!(location.file), json!(location.line));
    }
    args
}

fn call(tid: Tid, visit: &Visit, start: u64, end: u64) -> Value {
    let mut call = event("X", tid, "call", &visit.call.name, start);
    call["dur"] = json!(microseconds(end.saturating_sub(start)));
    call["args"] = with_line(json!({ "arguments": visit.call.arguments }), visit.place.first());
    call
}

fn instant(tid: Tid, category: &str, name: &str, time: u64, args: Value) -> Value {
    let mut instant = event("i", tid, category, name, time);
    (instant["s"], instant["args"]) = (json!("t"), args);
    instant
}

fn describe(&Envelope { source, destination, tag, length, context, .. }: &Envelope) -> Value {
    json!({
        "source": source, "destination": destination, "tag": tag, "bytes": length,
        "internal": is_internal(context),
    })
}

/// The two ends of an arrow.
fn message(
    id: usize,
    envelope: &Envelope,
    (source, sent): (Tid, u64),
    (destination, matched): (Tid, u64),
    in_call: bool,
) -> [Value; 2] {
    let mut start = event("s", source, "message", "message", sent);
    // Two threads may read the clock in one order and reach the matcher in the other.
    let mut finish = event("f", destination, "message", "message", matched.max(sent));
    (start["id"], finish["id"]) = (json!(id), json!(id));
    start["args"] = describe(envelope);
    // The arrow ends on the call in progress, or else on the receiver's next call.
    if in_call {
        finish["bp"] = json!("e");
    }
    [start, finish]
}
