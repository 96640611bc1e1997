//! `attributes.wasm` and `registry.wasm` as a component host meets them.

use std::sync::{Arc, Barrier, Mutex};

use serde_json::json;
use wasmpi_engine::registry::Registry;

use super::instance::{
    Caching, Change, CopyRule, Definition, Error, Instance, Kind, OnFailure, PLAIN_KEY, Reply,
    Step, Value, communicator, compile,
};

#[test]
fn each_component_imports_and_exports_only_what_it_should() {
    const ATTRIBUTES: &str = "wasmpi:mpi/attributes@1.0.0";
    const REGISTRY: &str = "wasmpi:mpi/registry@1.0.0";
    for (name, imports, export) in [
        ("attributes.wasm", &[REGISTRY][..], ATTRIBUTES),
        ("registry.wasm", &[], REGISTRY),
        ("attributes-standalone.wasm", &[], ATTRIBUTES),
    ] {
        let component = compile(name);
        let (ty, engine) = (component.component_type(), component.engine());
        assert_eq!(Vec::from_iter(ty.imports(engine).map(|(name, _)| name)), imports, "{name}");
        assert_eq!(Vec::from_iter(ty.exports(engine).map(|(name, _)| name)), [export], "{name}");
    }
}

#[test]
fn row_26_instances_that_share_a_registry_on_several_threads_keep_apart() {
    const THREADS: u32 = 4;
    const EACH: u32 = 16;
    let component = compile("attributes.wasm");
    let registry = Arc::new(Registry::new(THREADS * EACH));
    let (world, copy) = (communicator(1), communicator(2));
    let together = Barrier::new(THREADS as usize);
    let value = |rank: u32, keyval: u32| Value::Opaque(u64::from(rank) << 32 | u64::from(keyval));
    // Every rank uses the same objects and numbers, and rank r makes r + 1 keyvals.
    let keyvals = |rank: u32| 1024..=1024 + rank;

    let work = |ranks: std::ops::Range<u32>| {
        let mut instances: Vec<_> =
            ranks.map(|rank| (rank, Instance::new(&component, &registry, rank))).collect();
        together.wait();
        for (rank, instance) in &mut instances {
            for keyval in keyvals(*rank) {
                assert_eq!(instance.create_keyval(PLAIN_KEY), Ok(keyval));
                assert_eq!(instance.apply(Change::Set(world, keyval, value(*rank, keyval))), []);
                assert_eq!(instance.free_keyval(Kind::Communicator, keyval), Ok(()));
            }
        }
        for (rank, instance) in &mut instances {
            assert_eq!(instance.get(world, 1025 + *rank), Err(Error::UnknownKeyval));
            let newest_first: Vec<_> = keyvals(*rank).rev().map(|key| value(*rank, key)).collect();
            for _ in 0..10 {
                instance.apply(Change::Duplicate(world, copy.id));
                assert_eq!(instance.apply(Change::Clear(copy, OnFailure::Stop)), newest_first);
            }
            assert_eq!(instance.apply(Change::Clear(world, OnFailure::Stop)), newest_first);
            assert_eq!(instance.get(world, 1024), Err(Error::StaleKeyval));
        }
    };
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || work(thread * EACH..(thread + 1) * EACH));
        }
    });
}

#[test]
fn a_reply_that_does_not_suit_changes_nothing() {
    let mut instance = Instance::alone(&compile("attributes.wasm"));
    let (object, value) = (communicator(1), Value::Integer(1));
    let keyval = instance.create_keyval(PLAIN_KEY).unwrap();
    instance.apply(Change::Set(object, keyval, value));

    let deletion = instance.start(Change::Delete(object, keyval)).unwrap();
    let step = instance.next(deletion);
    assert!(matches!(step, Some(Step::Delete(call)) if call.value == value));
    assert_eq!(instance.answer(deletion, Reply::Copied(value)), Err(Error::UnexpectedReply));
    assert_eq!(instance.next(deletion), step);
    assert_eq!(instance.answer(deletion, Reply::Done), Ok(()));
    assert_eq!(instance.answer(deletion, Reply::Done), Err(Error::UnexpectedReply));
    assert_eq!(instance.get(object, keyval), Ok(None));
}

#[test]
fn a_dropped_operation_leaves_its_attribute_and_holds_nothing() {
    let mut instance = Instance::alone(&compile("attributes.wasm"));
    let (object, old) = (communicator(1), Value::Integer(1));
    let keyval = instance.create_keyval(Definition { on_copy: CopyRule::Ask(2), ..PLAIN_KEY });
    let keyval = keyval.unwrap();
    instance.apply(Change::Set(object, keyval, old));
    instance.free_keyval(Kind::Communicator, keyval).unwrap();

    for change in [
        Change::Set(object, keyval, Value::Integer(2)),
        Change::Delete(object, keyval),
        Change::Duplicate(object, 2),
        Change::Clear(object, OnFailure::Stop),
    ] {
        let operation = instance.start(change).unwrap();
        assert!(instance.next(operation).is_some(), "{change:?}");
        instance.discard(operation);
    }
    assert_eq!(instance.apply(Change::Delete(object, keyval)), [old]);
    assert_eq!(instance.get(object, keyval), Err(Error::StaleKeyval));
}

#[test]
fn the_record_has_every_change_and_callback_result_in_order() {
    let events = Arc::new(Mutex::new(Vec::new()));
    let record = events.clone();
    let registry = Registry::new(2).observed(move |rank, event| {
        assert_eq!(rank, 1);
        record.lock().unwrap().push(serde_json::to_value(event).unwrap());
    });
    let mut instance = Instance::new(&compile("attributes.wasm"), &Arc::new(registry), 1);
    let (world, copy) = (communicator(257), communicator(16));
    let keyval = instance.create_keyval(Definition { on_copy: CopyRule::Ask(2), ..PLAIN_KEY });
    let keyval = keyval.unwrap();
    instance.apply(Change::Set(world, keyval, Value::Opaque(255)));
    instance.free_keyval(Kind::Communicator, keyval).unwrap();
    let mut copy_seven = |_: &mut Instance, _| Reply::Copied(Value::Integer(7));
    instance.change(Change::Duplicate(world, copy.id), &mut copy_seven).unwrap();
    instance.apply(Change::Delete(world, keyval));
    let failed =
        instance.change(Change::Clear(copy, OnFailure::CarryOn), &mut |_, _| Reply::Failed(9));
    assert_eq!(failed, Err(Error::CallbackFailed(9)));

    let (world, copy) = ("MPI_COMM_WORLD", "communicator 0x10");
    let expected = [
        json!({"event": "create-keyval", "keyval": 1024, "kind": "communicator",
            "copy": "callback", "delete": true}),
        json!({"event": "set", "object": world, "keyval": 1024, "value": "0xff"}),
        json!({"event": "free-keyval", "keyval": 1024}),
        json!({"event": "copy-callback", "object": world, "keyval": 1024, "code": 0, "copied": true}),
        json!({"event": "copy", "object": copy, "keyval": 1024, "value": "7", "from": world}),
        json!({"event": "delete-callback", "object": world, "keyval": 1024, "code": 0}),
        json!({"event": "delete", "object": world, "keyval": 1024, "value": "0xff"}),
        json!({"event": "delete-callback", "object": copy, "keyval": 1024, "code": 9}),
        json!({"event": "delete", "object": copy, "keyval": 1024, "value": "7"}),
        json!({"event": "destroy-keyval", "keyval": 1024}),
    ];
    assert_eq!(*events.lock().unwrap(), expected);
}
