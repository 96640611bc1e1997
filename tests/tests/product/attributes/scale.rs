//! Memory and work at scale. `attributes-standalone.wasm` holds the host's registry as well as the
//! guest's rules, so its memory and its fuel measure both, with no clock and no noise.

use super::instance::{
    Caching, Change, Definition, Instance, Keyval, Kind, PLAIN_KEY, Value, communicator, compile,
};

#[test]
fn a_million_cycles_leave_memory_flat() {
    let mut instance = Instance::alone(&compile("attributes-standalone.wasm"));
    let mut settled = 0;
    for cycle in 0..1_000_000 {
        let (object, value) = (communicator(cycle), Value::Opaque(cycle.into()));
        let on_delete = PLAIN_KEY.on_delete.filter(|_| cycle % 8 == 0);
        let keyval = instance.create_keyval(Definition { on_delete, ..PLAIN_KEY }).unwrap();
        instance.apply(Change::Set(object, keyval, value));
        instance.apply(Change::Delete(object, keyval));
        instance.free_keyval(Kind::Communicator, keyval).unwrap();
        if cycle == 1000 {
            settled = instance.memory();
        }
    }
    assert_eq!(instance.memory(), settled);
}

#[test]
fn set_get_and_delete_do_no_more_work_among_100_000_attributes() {
    const SAMPLES: usize = 100;
    let component = compile("attributes-standalone.wasm");
    let object = communicator(1);
    let work_among = |count: usize| {
        let mut instance = Instance::alone(&component);
        let mut attach = |_| {
            let keyval = instance.create_keyval(PLAIN_KEY).unwrap();
            instance.apply(Change::Set(object, keyval, Value::Opaque(keyval.into())));
            keyval
        };
        let keyvals: Vec<Keyval> = (0..count).map(&mut attach).collect();
        let before = instance.fuel_used();
        for &keyval in keyvals.iter().step_by(count / SAMPLES) {
            assert_eq!(instance.get(object, keyval), Ok(Some(Value::Opaque(keyval.into()))));
            instance.apply(Change::Set(object, keyval, Value::Integer(0)));
            instance.apply(Change::Delete(object, keyval));
            instance.apply(Change::Set(object, keyval, Value::Integer(1)));
        }
        instance.fuel_used() - before
    };
    let (few, many) = (work_among(SAMPLES), work_among(100_000));
    assert!(many < few * 3 / 2, "{few} fuel among 100 attributes, {many} among 100,000");
}
