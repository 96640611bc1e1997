//! Uses `wasmpi:mpi/attributes` with no MPI library and no wasmpi host.
//!
//! A solver caches a scratch buffer on a communicator. A duplicate shares it through a reference
//! count, which the copy and delete callbacks keep. After `./dev build`:
//!
//! ```text
//! wasmtime run target/components/attributes-client.wasm
//! ```

wit_bindgen::generate!({ path: "../../wit", world: "attributes-user" });

use wasmpi::mpi::attributes::{
    self, Call, CopyRule, Definition, Error, Kind, Object, OnFailure, Operation, Reply, Step, Value,
};

/// Our names for our callbacks. The component only hands them back.
const SHARE: u64 = 1;
const RELEASE: u64 = 2;

/// What `release` fails with while the buffer is in use.
const BUSY: i32 = 16;

struct Solver {
    references: u32,
    busy: bool,
}

impl Solver {
    fn share(&mut self, call: Call) -> Reply {
        self.references += 1;
        println!("  copy from communicator {}: {} references", call.object.id, self.references);
        Reply::Copied(call.value)
    }

    fn release(&mut self, call: Call) -> Reply {
        if self.busy {
            println!("  delete on communicator {}: refused", call.object.id);
            return Reply::Failed(BUSY);
        }
        self.references -= 1;
        println!("  delete on communicator {}: {} left", call.object.id, self.references);
        Reply::Done
    }

    /// Runs the callbacks that an operation asks for, until it ends.
    fn finish(&mut self, operation: Operation) -> Result<(), Error> {
        while let Some(step) = operation.next() {
            let reply = match step {
                Step::Copy(call @ Call { callback: SHARE, .. }) => self.share(call),
                Step::Delete(call @ Call { callback: RELEASE, .. }) => self.release(call),
                other => unreachable!("no keyval of ours asks for {other:?}"),
            };
            operation.answer(reply)?;
        }
        Ok(())
    }
}

fn main() -> Result<(), Error> {
    let kind = Kind::Communicator;
    let (original, duplicate) = (Object { kind, id: 1 }, Object { kind, id: 2 });
    let mut solver = Solver { references: 1, busy: false };

    let key = attributes::create_keyval(Definition {
        kind,
        on_copy: CopyRule::Ask(SHARE),
        on_delete: Some(RELEASE),
        extra_state: 0,
    })?;
    solver.finish(attributes::set(original, key, Value::Integer(42))?)?;

    println!("duplicate");
    solver.finish(attributes::duplicate(original, duplicate.id)?)?;
    println!("  the duplicate holds {:?}", attributes::get(duplicate, key)?);

    println!("free the keyval, then the duplicate while the buffer is in use");
    attributes::free_keyval(kind, key)?;
    solver.busy = true;
    println!("  {:?}", solver.finish(attributes::clear(duplicate, OnFailure::Stop)?));
    solver.busy = false;

    println!("free both");
    for object in [duplicate, original] {
        solver.finish(attributes::clear(object, OnFailure::Stop)?)?;
    }
    println!("  the keyval now gives {:?}", attributes::get(original, key));
    Ok(())
}
