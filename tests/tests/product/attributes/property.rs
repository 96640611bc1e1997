//! Random calls, whose callbacks fail and make more calls, against the reference model.

use fastrand::Rng;

use super::instance::{
    Caching, Call, Change, CopyRule, Definition, Instance, Keyval, Kind, Object, OnFailure, Reply,
    Step, Value, compile,
};
use super::model::Model;

const SEEDS: u64 = 100;
const CALLS: u32 = 300;
const DEEPEST_NESTING: u32 = 3;

/// Makes calls and writes down all that comes of them. The draws depend only on the seed and on
/// what has happened, so two implementations that behave alike get the same calls.
struct Script {
    rng: Rng,
    keyvals: Vec<(Kind, Keyval)>,
    /// The callbacks that are running.
    running: Vec<Call>,
    /// The targets of duplications in progress, which callbacks must leave alone.
    targets: Vec<Object>,
    transcript: Vec<String>,
}

impl Script {
    fn play(seed: u64, caching: &mut impl Caching) -> Vec<String> {
        let (keyvals, running, targets, transcript) = Default::default();
        let mut script = Self { rng: Rng::with_seed(seed), keyvals, running, targets, transcript };
        (0..CALLS).for_each(|_| script.call(caching));
        script.transcript
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }

    fn kind(&mut self) -> Kind {
        [Kind::Window, Kind::Datatype]
            .get(self.rng.u8(..8) as usize)
            .map_or(Kind::Communicator, |k| *k)
    }

    fn value(&mut self) -> Value {
        let bits = self.rng.u64(..);
        [Value::Opaque(bits), Value::Integer(bits as i32), Value::WideInteger(bits as i64)]
            [self.rng.u8(..3) as usize]
    }

    /// Mostly a recent key with an object that suits it; in a callback, often the callback's own.
    fn subject(&mut self) -> (Object, Keyval) {
        let recent = &self.keyvals[self.keyvals.len().saturating_sub(8)..];
        let (mut kind, mut keyval) = self.rng.choice(recent).copied().unwrap_or((Kind::Window, 0));
        match self.rng.u8(..30) {
            0 => kind = self.kind(),
            1 => keyval = [0, 501, 605, 1023, 1 << 30][self.rng.u8(..5) as usize],
            _ => {}
        }
        match (self.running.last(), self.rng.u8(..3)) {
            (Some(own), 0) => (own.object, own.keyval),
            (Some(own), 1) => (own.object, keyval),
            _ => (Object { kind, id: self.rng.u32(..3) }, keyval),
        }
    }

    fn note(&mut self, line: String) {
        self.transcript.push(format!("{}{line}", "  ".repeat(self.running.len())));
    }

    fn call<C: Caching>(&mut self, caching: &mut C) {
        let (object, keyval) = self.subject();
        let other = Object { id: self.rng.u32(..5), ..object };
        if self.targets.contains(&object) || self.targets.contains(&other) {
            return;
        }
        let change = match self.rng.u8(..20) {
            0 | 1 => return self.create(caching),
            2 => {
                let freed = caching.free_keyval(object.kind, keyval);
                return self.note(format!("free {keyval}: {freed:?}"));
            }
            3..=6 => {
                let found = caching.get(other, keyval);
                return self.note(format!("get {other:?} {keyval}: {found:?}"));
            }
            7..=13 => Change::Set(object, keyval, self.value()),
            14 | 15 => Change::Delete(object, keyval),
            16 | 17 => Change::Duplicate(object, other.id),
            18 => Change::Clear(other, OnFailure::Stop),
            _ => Change::Clear(other, OnFailure::CarryOn),
        };
        self.note(format!("{change:?}"));
        let outer_targets = self.targets.len();
        self.targets.extend(matches!(change, Change::Duplicate(..)).then_some(other));
        let outcome = caching.change(change, &mut |caching, step| self.callback(caching, step));
        self.targets.truncate(outer_targets);
        self.note(format!("{outcome:?}"));
    }

    fn create(&mut self, caching: &mut impl Caching) {
        let rules = [CopyRule::Skip, CopyRule::SameValue, CopyRule::Ask(self.rng.u64(..))];
        let definition = Definition {
            kind: self.kind(),
            on_copy: rules[self.rng.u8(..3) as usize],
            on_delete: (!self.one_in(3)).then(|| self.rng.u64(..)),
            extra_state: self.rng.u64(..),
        };
        let keyval = caching.create_keyval(definition).unwrap();
        self.keyvals.push((definition.kind, keyval));
        self.note(format!("create {definition:?}: {keyval}"));
    }

    fn callback(&mut self, caching: &mut impl Caching, step: Step) -> Reply {
        let (Step::Copy(call) | Step::Delete(call)) = step;
        self.running.push(call);
        let seen = caching.get(call.object, call.keyval);
        self.note(format!("{step:?} sees {seen:?}"));
        while self.running.len() <= DEEPEST_NESTING as usize && self.one_in(2) {
            self.call(caching);
        }
        self.running.pop();
        match (step, self.rng.u8(..8)) {
            (_, 0) => Reply::Failed(self.rng.i32(..)),
            (Step::Copy(_), 2..) => Reply::Copied(self.value()),
            _ => Reply::Done,
        }
    }
}

#[test]
fn results_and_callback_order_match_the_model() {
    let components = ["attributes.wasm", "attributes-standalone.wasm"].map(compile);
    let mut everything = String::new();
    for seed in 0..SEEDS {
        let expected = Script::play(seed, &mut Model::default());
        let actual = Script::play(seed, &mut Instance::alone(&components[seed as usize % 2]));
        if let Some(at) = expected.iter().zip(&actual).position(|(model, real)| model != real) {
            let before = expected[at.saturating_sub(30)..at].join("\n");
            panic!("seed {seed}:\n{before}\nmodel: {}\nactual: {}", expected[at], actual[at]);
        }
        assert_eq!(expected.len(), actual.len(), "seed {seed}");
        everything += &expected.join("\n");
    }
    // The draws must reach what they are meant to.
    for case in ["StaleKeyval", "WrongKind", "CallbackFailed", "TargetInUse", "      Step::Copy"] {
        assert!(everything.contains(case), "no call came to {case}");
    }
}
