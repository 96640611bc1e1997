//! The rules of docs/attributes.md in the plainest form: one list, linear searches and recursion.

use super::instance::{
    Caching, Call, Change, CopyRule, Definition, Error, Keyval, Kind, Object, OnFailure, Outcome,
    Reply, Step, Value,
};

const FIRST_KEYVAL: Keyval = 1024;

type Run<'a> = dyn FnMut(&mut Model, Step) -> Reply + 'a;

#[derive(Default)]
pub struct Model {
    keys: Vec<Key>,
    /// Of all objects, oldest first.
    attributes: Vec<Attribute>,
    serial: u64,
    /// Keyvals that calls in progress are about to attach.
    in_use: Vec<Keyval>,
    /// The serials of the attributes whose delete callbacks are running.
    dying: Vec<u64>,
}

struct Key {
    definition: Definition,
    freed: bool,
}

#[derive(Clone, Copy)]
struct Attribute {
    object: Object,
    keyval: Keyval,
    value: Value,
    serial: u64,
}

fn predefined(keyval: Keyval) -> Option<Kind> {
    match keyval {
        501..=507 => Some(Kind::Communicator),
        601..=605 => Some(Kind::Window),
        _ => None,
    }
}

impl Model {
    fn definition(&self, kind: Kind, keyval: Keyval) -> Outcome<Definition> {
        if predefined(keyval).is_some() {
            return Err(Error::PredefinedKeyval);
        }
        let key = self.keys.get(keyval.wrapping_sub(FIRST_KEYVAL) as usize);
        let key = key.ok_or(Error::UnknownKeyval)?;
        let attached = self.attributes.iter().any(|attribute| attribute.keyval == keyval);
        if key.freed && !attached && !self.in_use.contains(&keyval) {
            Err(Error::StaleKeyval)
        } else if key.definition.kind != kind {
            Err(Error::WrongKind(key.definition.kind))
        } else {
            Ok(key.definition)
        }
    }

    fn of(&self, object: Object) -> Vec<Attribute> {
        self.attributes.iter().copied().filter(|attribute| attribute.object == object).collect()
    }

    fn find(&self, object: Object, keyval: Keyval) -> Option<Attribute> {
        self.of(object).into_iter().find(|attribute| attribute.keyval == keyval)
    }

    fn add(&mut self, object: Object, keyval: Keyval, value: Value) {
        self.serial += 1;
        self.attributes.push(Attribute { object, keyval, value, serial: self.serial });
    }

    fn remove(&mut self, gone: Attribute) {
        self.attributes.retain(|attribute| attribute.serial != gone.serial);
    }

    fn using<T>(&mut self, keyval: Keyval, work: impl FnOnce(&mut Self) -> T) -> T {
        self.in_use.push(keyval);
        let result = work(self);
        self.in_use.pop();
        result
    }

    /// Runs the delete callback, unless it is running, and removes the attribute if it succeeds.
    fn destroy(&mut self, attribute: Attribute, run: &mut Run) -> Outcome {
        let Attribute { object, keyval, value, serial } = attribute;
        let Definition { on_delete, extra_state, .. } = self.definition(object.kind, keyval)?;
        if let Some(callback) = on_delete.filter(|_| !self.dying.contains(&serial)) {
            self.dying.push(serial);
            let reply =
                run(self, Step::Delete(Call { callback, object, keyval, value, extra_state }));
            self.dying.pop();
            if let Reply::Failed(code) = reply {
                return Err(Error::CallbackFailed(code));
            }
        }
        self.remove(attribute);
        Ok(())
    }

    fn set(&mut self, object: Object, keyval: Keyval, value: Value, run: &mut Run) -> Outcome {
        self.definition(object.kind, keyval)?;
        self.using(keyval, |model| {
            while let Some(old) = model.find(object, keyval) {
                model.destroy(old, run)?;
            }
            model.add(object, keyval, value);
            Ok(())
        })
    }

    fn clear(&mut self, object: Object, on_failure: OnFailure, run: &mut Run) -> Outcome {
        let mut outcome = Ok(());
        while let Some(newest) = self.of(object).pop() {
            outcome = outcome.and(self.destroy(newest, run));
            if outcome.is_err() && on_failure == OnFailure::Stop {
                break;
            }
            self.remove(newest);
        }
        outcome
    }

    fn duplicate(&mut self, object: Object, target: Object, run: &mut Run) -> Outcome {
        if !self.of(target).is_empty() {
            return Err(Error::TargetInUse);
        }
        for Attribute { keyval, .. } in self.of(object) {
            let Some(Attribute { value, .. }) = self.find(object, keyval) else { continue };
            let Definition { on_copy, extra_state, .. } = self.definition(object.kind, keyval)?;
            let reply = match on_copy {
                CopyRule::Skip => Reply::Done,
                CopyRule::SameValue => Reply::Copied(value),
                CopyRule::Ask(callback) => self.using(keyval, |model| {
                    run(model, Step::Copy(Call { callback, object, keyval, value, extra_state }))
                }),
            };
            match reply {
                Reply::Done => {}
                Reply::Copied(value) => self.add(target, keyval, value),
                Reply::Failed(code) => {
                    self.clear(target, OnFailure::CarryOn, run).ok();
                    return Err(Error::CallbackFailed(code));
                }
            }
        }
        Ok(())
    }
}

impl Caching for Model {
    fn create_keyval(&mut self, definition: Definition) -> Outcome<Keyval> {
        self.keys.push(Key { definition, freed: false });
        Ok(FIRST_KEYVAL + self.keys.len() as Keyval - 1)
    }

    fn free_keyval(&mut self, kind: Kind, keyval: Keyval) -> Outcome {
        self.definition(kind, keyval)?;
        self.keys[(keyval - FIRST_KEYVAL) as usize].freed = true;
        Ok(())
    }

    fn get(&mut self, object: Object, keyval: Keyval) -> Outcome<Option<Value>> {
        match predefined(keyval) {
            Some(kind) if kind == object.kind => Ok(None),
            Some(kind) => Err(Error::WrongKind(kind)),
            None => self
                .definition(object.kind, keyval)
                .map(|_| self.find(object, keyval).map(|attribute| attribute.value)),
        }
    }

    fn change(&mut self, change: Change, run: &mut Run) -> Outcome {
        match change {
            Change::Set(object, keyval, value) => self.set(object, keyval, value, run),
            Change::Delete(object, keyval) => {
                self.definition(object.kind, keyval)?;
                self.find(object, keyval).map_or(Ok(()), |found| self.destroy(found, run))
            }
            Change::Duplicate(source, id) => self.duplicate(source, Object { id, ..source }, run),
            Change::Clear(object, on_failure) => self.clear(object, on_failure, run),
        }
    }
}
