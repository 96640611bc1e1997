//! The report, the trace and the statistics, which machines read.
//!
//! The fixtures were written by the first version. They are never rewritten: what they hold, every
//! later version must read, and must still write.

use std::fs;

use serde_json::{Value, json};
use wasmpi_engine::registry::Event;
use wasmpi_runtime::{Launch, Outcome};
use wasmpi_tests::{program, ran, repository, wasmpi};

use super::BUGS;

/// Sends, polls, caches an attribute and puts, and then deadlocks.
const TOUR: &str = "tests/programs/bugs/tour.c";

fn read(path: impl AsRef<std::path::Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The report and the trace that the command writes for the tour.
fn tour() -> (Value, Value) {
    let folder = tempfile::tempdir().unwrap();
    let flags = "run -n 2 --seed 1 --check --stats --report report.json --trace trace.json";
    fs::write(folder.path().join("tour.wasm"), wasmpi_tests::component(TOUR, &["-O2"])).unwrap();
    let run = ran(wasmpi().args(flags.split(' ')).arg("tour.wasm").current_dir(&folder));
    assert!(run.code == 1 && run.stderr.contains("time in MPI"), "{run:?}");
    (read(folder.path().join("report.json")), read(folder.path().join("trace.json")))
}

/// The fields that readers match on.
const NAMING: [&str; 11] =
    ["format", "version", "severity", "kind", "name", "cat", "ph", "bp", "s", "event", "copy"];

/// Whether `new` has every field of `old`, with the same type or, if it is naming, the same value.
fn extends(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => old.iter().all(|(key, old)| {
            let is_naming = NAMING.contains(&key.as_str());
            new.get(key).is_some_and(|new| if is_naming { new == old } else { extends(new, old) })
        }),
        (Value::Array(new), Value::Array(old)) => {
            old.iter().all(|old| new.iter().any(|new| extends(new, old)))
        }
        _ => std::mem::discriminant(new) == std::mem::discriminant(old),
    }
}

#[test]
fn the_first_versions_files_still_open_and_keep_their_shape() {
    let old_report = read(repository("tests/fixtures/report-v1.json"));
    let outcome: Outcome = serde_json::from_value(old_report.clone()).unwrap();
    let printed = outcome.errors().next().unwrap().render(&|_| None, false);
    assert!(printed.starts_with("error[deadlock]: ranks 0 and 1 wait"), "{printed}");

    let (report, trace) = tour();
    assert!(extends(&report, &old_report), "{report:#}");
    assert!(extends(&trace, &read(repository("tests/fixtures/trace-v1.json"))), "{trace}");
}

#[test]
fn backtraces_keep_their_shape() {
    let divides = program(&format!("{BUGS}/division_by_zero.c"), &[]);
    let report = serde_json::to_value(Launch::new(&divides, 3).run().unwrap().outcome).unwrap();
    let location = json!({ "file": "", "line": 0, "column": 0, "function": "", "directory": "" });
    let frame = json!({ "function": "", "location": location, "repeats": 1 });
    let old = json!({ "reports": [{ "kind": "trap", "backtrace": [frame] }] });
    assert!(extends(&report, &old), "{report:#}");
}

#[test]
fn the_attribute_events_that_the_tour_lacks_keep_their_shape() {
    for old in [
        json!({ "event": "create-keyval", "keyval": 1, "kind": "window", "copy": "same-value", "delete": true }),
        json!({ "event": "create-keyval", "keyval": 1, "kind": "datatype", "copy": "callback", "delete": true }),
        json!({ "event": "free-keyval", "keyval": 1 }),
        json!({ "event": "destroy-keyval", "keyval": 1 }),
        json!({ "event": "copy", "object": "", "keyval": 1, "value": "", "from": "" }),
        json!({ "event": "delete", "object": "", "keyval": 1, "value": "" }),
        json!({ "event": "copy-callback", "object": "", "keyval": 1, "code": 0, "copied": true }),
        json!({ "event": "delete-callback", "object": "", "keyval": 1, "code": 0 }),
    ] {
        let event: Event = serde_json::from_value(old.clone()).unwrap();
        assert_eq!(old["event"], event.name());
        assert!(extends(&serde_json::to_value(event).unwrap(), &old), "{old}");
    }
}

#[test]
fn the_trace_and_the_statistics_say_what_the_program_did() {
    let (report, trace) = tour();
    let events = trace["traceEvents"].as_array().unwrap();
    let named = |name: &str| events.iter().filter(|one| one["name"] == name).collect::<Vec<_>>();
    let span = |call: &Value| {
        let start = call["ts"].as_f64().unwrap();
        start..=start + call["dur"].as_f64().unwrap() + 1e-6
    };

    let [send] = named("MPI_Send")[..] else { panic!("{trace}") };
    assert_eq!((&send["tid"], &send["args"]["line"]), (&json!(0), &json!(19)));
    assert!(send["args"]["arguments"].as_str().unwrap().contains("count=3, datatype=MPI_INT"));
    let messages = named("message");
    let start = messages.iter().find(|one| one["args"]["internal"] == false).unwrap();
    assert_eq!(
        start["args"],
        json!({ "source": 0, "destination": 1, "tag": 5, "bytes": 12, "internal": false })
    );
    assert!(span(send).contains(&start["ts"].as_f64().unwrap()));
    assert!(messages.iter().any(|end| end["id"] == start["id"] && end["ph"] == "f"));

    assert!(events.iter().all(|event| event["pid"] == 0), "Perfetto would merge two lanes");

    let polls = named("MPI_Iprobe");
    let repeats = polls.iter().map(|poll| poll["args"]["repeats"].as_u64().unwrap_or(1));
    assert!(polls.len() < 20 && repeats.sum::<u64>() == 2000, "{polls:?}");
    assert_eq!(named("set").len(), 2);
    assert_eq!(named("access")[0]["args"], json!({ "target": 1, "bytes_out": 4, "bytes_in": 0 }));
    assert!(named("MPI_Ssend").iter().map(|call| &call["args"]["unfinished"]).eq([true; 2].iter()));

    let stats = &report["stats"];
    assert_eq!(stats["calls"]["MPI_Iprobe"]["calls"], 2000);
    assert_eq!(stats["calls"]["MPI_Send"]["bytes_sent"], 12);
    assert_eq!(stats["calls"]["MPI_Recv"]["bytes_received"], 12);
    assert_eq!(stats["calls"]["MPI_Put"]["bytes_sent"], 4);
}

#[test]
fn a_clean_run_has_an_empty_report() {
    let outcome =
        Launch::new(&program(&format!("{BUGS}/send_send.c"), &["-O2"]), 2).run().unwrap().outcome;
    let expected = json!({
        "format": "wasmpi-report", "version": 1, "exit_code": 0, "ranks": 2, "seed": null,
        "check": false, "reports": [], "notices": [], "stats": null,
    });
    assert_eq!(serde_json::to_value(outcome).unwrap(), expected);
}
