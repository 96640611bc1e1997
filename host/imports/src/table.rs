//! Each function, with the method that serves it, and the types that they pass.

use wasmpi_engine::contract::races::{Action, Effect, Epoch, Extent, Local, Remote, Step};
use wasmpi_engine::contract::spawning::{Program, Refusal};
use wasmpi_engine::contract::threads::{Description, Need, Thread};
use wasmpi_engine::contract::tools::Variable;
use wasmpi_engine::contract::{
    Access, Collecting, Completion, Exchange, Fault, Meeting, Outcome, Pattern, Pause, Piece,
    Placement, Reduction, SendMode, Sending, Span, Update, Wakeup,
};
use wasmpi_engine::diagnosis::{Call, Finding, Remark, Run, Severity, Site, Term};
use wasmpi_engine::registry::{
    Attribute, CallbackResult, CopyRule, Definition, Error, Keyval, Kind, Object, Value,
};
use wasmpi_engine::{Context, Host, Rank, Token};

use crate::abi::{Answer, Memory, Reader, Shape, Shaped, Waiting, records, variants};
use crate::{Import, Word};

/// The functions of `registry`, each served by the method of [`Entries`] that has its name. They
/// are given to the macro `$then`, and their types are those in scope there.
///
/// [`Entries`]: wasmpi_engine::registry::Entries
#[macro_export]
macro_rules! registry_functions {
    ($then:ident) => {
        $then! {
            create_keyval(definition: Definition) -> Result<Keyval, Error>;
            free_keyval(kind: Kind, keyval: Keyval) -> Result<bool, Error>;
            hold(keyval: Keyval) -> ();
            release(keyval: Keyval) -> ();
            find(object: Object, keyval: Keyval) -> Result<Option<Attribute>, Error>;
            newest(object: Object) -> Option<Attribute>;
            keyvals(object: Object) -> Vec<Keyval>;
            objects(kind: Kind) -> Vec<u32>;
            put(object: Object, keyval: Keyval, value: Value, from: Option<u32>) -> Result<(), Error>;
            remove(object: Object, keyval: Keyval) -> ();
            copy_all(source: Object, target: u32) -> Result<bool, Error>;
            remove_all(object: Object) -> bool;
            is_recording() -> bool;
            record_callback(object: Object, keyval: Keyval, outcome: CallbackResult) -> ();
        }
    };
}

macro_rules! imports {
    (|$job:ident, $rank:ident, $stack:ident| $($interface:literal {
        $($name:ident($($parameter:ident: $type:ty),*) -> $result:ty = $call:expr;)*
    })*) => {
        &[$($(Import {
            interface: $interface,
            method: stringify!($name),
            signature: Shape::record(&[$(<$type>::SHAPE),*]).signature::<$result>(),
            #[allow(unused_variables, reason = "few functions take a backtrace")]
            serve: |$job, $rank, words, $stack| {
                let memory = Memory { host: $job.host(), rank: $rank };
                let reader = &mut Reader::of_words(memory, words);
                $(let $parameter: $type = reader.take()?;)*
                let place = if <$result>::IN_MEMORY { reader.take()? } else { 0 };
                <$result as Answer>::reply($call, memory, place)
            },
        },)*)*]
    };
}

macro_rules! registry_imports {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        imports!(|job, rank, stack| "wasmpi:mpi/registry@1.0.0" {$(
            $name($($parameter: $type),*) -> $result =
                job.registry().of(rank).ok_or(Fault::NoSuchRank)?.$name($($parameter),*);
        )*})
    };
}

impl<H: Host + 'static, W: Word + 'static> Import<H, W> {
    /// A record may stand for its fields among the parameters.
    pub(crate) const TABLE: [&'static [Self]; 2] = [
        registry_functions!(registry_imports),
        imports! { |job, rank, stack|
            "wasmpi:mpi/job@1.0.0" {
                locate() -> Placement = job.locate(rank);
                set_active(active: bool) -> () = job.set_active(rank, active);
                now() -> u64 = job.now();
                set_exit_code(code: i32) -> () = job.set_exit_code(rank, code, stack);
            }
            "wasmpi:mpi/transport@1.0.0" {
                send(call: Sending) -> bool = job.send(rank, call)?;
                receive(token: Token, pattern: Pattern, buffer: Span, linger: bool)
                    -> Option<Completion> = job.receive(rank, token, pattern, buffer, linger)?;
                probe(token: Token, pattern: Pattern, claim: bool, stay: bool)
                    -> Option<Completion> = job.probe(rank, token, pattern, claim, stay)?;
                receive_claimed(token: Token, buffer: Span)
                    -> Option<Completion> = job.receive_claimed(rank, token, buffer)?;
                cancel_receive(token: Token, pattern: Pattern)
                    -> () = job.cancel_receive(rank, token, pattern);
                cancel_send(token: Token, context: Context, destination: Rank, tag: i32)
                    -> () = job.cancel_send(rank, token, context, destination, tag)?;
                recall_send(token: Token, context: Context, destination: Rank, tag: i32)
                    -> () = job.recall_send(rank, token, context, destination, tag)?;
                poll(linger: bool) -> Option<Completion> = job.poll(rank, linger);
                wait(pause: Pause) -> Waiting = Waiting(job.wait(rank, pause));
                announce(meeting: Meeting) -> bool = job.announce(rank, meeting)?;
                collect(call: Collecting, linger: bool)
                    -> Option<Completion> = job.collect(rank, call, linger)?;
                open_window(window: Context, base: u32, unit: u64)
                    -> () = job.open_window(rank, window, base, unit)?;
                attach(window: Context, region: Span) -> () = job.attach(rank, window, region)?;
                detach(window: Context, address: u32) -> () = job.detach(rank, window, address);
                close_window(window: Context) -> () = job.close_window(rank, window);
                access(call: Access) -> Option<Completion> = job.access(rank, call)?;
                lock(token: Token, window: Context, target: Rank, exclusive: bool)
                    -> Option<Completion> = job.lock(rank, token, window, target, exclusive)?;
                unlock(window: Context, target: Rank) -> () = job.unlock(rank, window, target)?;
            }
            "wasmpi:limits/budget@1.0.0" {
                spent() -> u64 = job.budget(rank).spent().unwrap_or(0);
                keep_pace(token: Token, context: Context, sequence: u32)
                    -> bool = job.keep_pace(rank, token, context, sequence)?;
            }
            "wasmpi:mpi/diagnostics@1.0.0" {
                enter(call: Call) -> Site = job.enter(rank, call, stack());
                leave() -> () = job.leave(rank);
                explain(call: Call, awaited: Vec<Token>)
                    -> () = job.explain(rank, call, awaited, stack());
                set_signature(runs: Vec<Run>, repeats: u64)
                    -> () = job.set_signature(rank, runs, repeats);
                set_terms(terms: Vec<Term>) -> () = job.set_terms(rank, terms);
                report(severity: Severity, finding: Finding)
                    -> () = job.report(rank, severity, finding, stack());
                fail(finding: Finding, exit_code: Option<i32>)
                    -> () = job.fail(rank, finding, exit_code, stack());
            }
            "wasmpi:check/sources@1.0.0" {
                site_at(path: String, directory: String, function: String, line: u32, column: u32)
                    -> Site = job.site_at([path, directory, function], line, column);
            }
            "wasmpi:check/races@1.0.0" {
                meet(context: Context, sequence: u32, members: u32)
                    -> () = job.meet(rank, context, sequence, members);
                follow(other: Rank) -> () = job.follow(rank, other);
                open(window: Context, base: u32, length: u32, unit: u64)
                    -> () = job.open_part(rank, window, base, length, unit);
                close(window: Context) -> () = job.close_part(rank, window);
                access_remote(access: Remote) -> () = job.access_remote(rank, access);
                access_local(accesses: Vec<Local>) -> () = job.access_local(rank, accesses);
                synchronize(window: Context, step: Step, target: Option<Rank>, assertion: u32)
                    -> () = job.synchronize(rank, window, step, target, assertion);
            }
            "wasmpi:runtime/threads@1.1.0" {
                switch(thread: Thread) -> () = job.switch_thread(rank, thread);
                set_deadline(instant: u64) -> () = job.set_deadline(rank, instant);
                cores() -> u32 = job.cores();
                set_clock(instant: u64) -> () = job.set_clock(rank, instant);
                describe(description: Description) -> () = job.describe(rank, description);
            }
            "wasmpi:runtime/completions@1.1.0" {
                post(token: u32, pattern: Pattern, buffer: Span) -> () = job.post(rank, token, pattern, buffer)?;
                post_many(records: Span) -> () = job.post_many(rank, records)?;
                poll_many(room: Span, linger: bool) -> u32 = job.poll_many(rank, room, linger)?;
            }
            "wasmpi:runtime/sharing@1.1.0" {
                ranks_per_node() -> u32 = job.ranks_per_node();
                share(key: u64, members: u32, pages: Span)
                    -> bool = job.share(rank, key, members, pages)?;
                unshare(address: u32) -> () = job.unshare(rank, address);
            }
            "wasmpi:runtime/spawning@1.1.0" {
                spawn(programs: Vec<Program>, greeting: Vec<u32>)
                    -> Result<Rank, Refusal> = job.spawn(rank, programs, greeting)?;
                first_rank() -> Rank = job.first_rank(rank);
                greeting() -> Vec<u32> = job.greeting(rank);
                universe_size() -> u32 = job.universe_size();
            }
            "wasmpi:runtime/names@1.1.0" {
                publish(name: String, value: String) -> bool = job.publish(rank, name, value);
                unpublish(name: String, value: String) -> bool = job.unpublish(&name, &value);
                look_up(name: String) -> Vec<u32> = job.look_up(&name);
            }
            "wasmpi:runtime/tools@1.1.0" {
                eager_limit() -> u32 = job.eager_limit(rank);
                set_eager_limit(bytes: u32) -> () = job.set_eager_limit(rank, bytes);
                read(variable: Variable) -> Option<u64> = job.read_variable(rank, variable);
                listen(kinds: u32) -> bool = job.listen(rank, kinds);
                take_events() -> Vec<u32> = job.take_events(rank);
            }
        },
    ];
}

// The WIT's types, with their fields and cases in its order. `Lift` is for parameters, and `Store`
// for results.
records! {
    [Store] Placement {
        rank: Rank, size: u32, application: u32, process: u32, first_local: Rank, local_size: u32,
        observed: bool, checked: bool, seeded: bool, cache_attributes: bool
    }
    [Lift] Span { address: u32, length: u32 }
    [Store] Completion { token: Token, outcome: Outcome, label: u32, tag: i32, length: u32 }
    [Lift] Pattern { context: Context, source: i32, tag: i32 }
    [Lift] Sending {
        token: Token, context: Context, destination: Rank, label: u32, tag: i32, data: Span,
        mode: SendMode
    }
    [Lift] Meeting {
        context: Context, sequence: u32, members: u32, fingerprint: u32, name: Span, root: i32
    }
    [Lift] Reduction { operator: u16, datatype: u16 }
    [Lift] Collecting {
        token: Token, meeting: Meeting, member: u32, exchange: Exchange, input: Span, output: u32
    }
    [Lift] Piece { offset: i64, length: u32 }
    [Lift] Access {
        token: Token, window: Context, target: Rank, displacement: i64, pieces: Vec<Piece>,
        update: Update, origin: u32, fetch: Option<u32>
    }
    [Lift] Call { name: String, arguments: String }
    [Lift] Run { datatype: String, count: u64 }
    [Lift] Term { subject: String, value: String }
    [Lift] Remark { site: Site, text: String }
    [Lift] Finding {
        kind: String, message: String, call: Call, site: Site, remarks: Vec<Remark>, help: String
    }
    [Lift] Extent { offset: i64, length: u32 }
    [Lift] Remote {
        window: Context, target: Rank, displacement: i64, extents: Vec<Extent>, effect: Effect,
        epoch: Epoch, element_size: u32, is_real: bool
    }
    [Lift] Local { address: u32, length: u32, action: Action, site: Site }
    [Lift] Description { thread: Thread, is_first: bool, need: Need, holder: Option<Thread> }
    [Lift] Program { file: Span, arguments: Vec<String>, directory: String, ranks: u32 }
    [Lift] Object { kind: Kind, id: u32 }
    [Lift Store] Definition { kind: Kind, on_copy: CopyRule, on_delete: Option<u64>, extra_state: u64 }
    [Store] Attribute { keyval: Keyval, value: Value, definition: Definition }
}

variants! {
    [Store] Outcome { Done, Cancelled, Mismatched, OutOfRange }
    [Lift] SendMode { Standard, Synchronous, Buffered }
    [Lift] Pause { Blocked, Polling, Turn, Choice }
    [Store] Wakeup { Completed(completion: Completion), Resumed, Questioned }
    [Lift] Exchange { Barrier, AllReduce(reduction: Reduction), AllToAll }
    [Lift] Update { Keep, Replace, Reduce(reduction: Reduction), ReplaceIfEqual(address: u32) }
    [Lift] Severity { Warning, Error }
    [Lift] Effect { Read, Write, Fetch, Accumulate, Exchange }
    [Lift] Need { Nothing, Mpi, Lock, Condition, Join, Barrier, Semaphore, Time, Other }
    [Store] Refusal { TooManyRanks, NotAProgram, TooOld, NoRoom }
    [Lift] Variable {
        PostedReceives, UnexpectedMessages, MessagesSent, MessagesReceived, BytesSent, BytesReceived,
        Keyvals, Attributes
    }
    [Lift] Epoch { Fence, Start, Lock }
    [Lift] Action { Load, Store, Poll, Signal }
    [Lift] Step {
        Fence, Post, Start, Complete, Wait, LockShared, LockExclusive, Unlock, Flush, FlushLocal, Sync
    }
    [Lift Store] Kind { Communicator, Window, Datatype }
    [Lift Store] Value { Opaque(bits: u64), Integer(number: i32), WideInteger(number: i64) }
    [Lift Store] CopyRule { Skip, SameValue, Ask(callback: u64) }
    [Store] Error {
        UnknownKeyval, StaleKeyval, WrongKind(kind: Kind), TooManyKeyvals(limit: u32),
        TooManyAttributes(limit: u32)
    }
    [Lift] CallbackResult {
        Copied, NotCopied, CopyFailed(code: i32), Deleted, DeleteFailed(code: i32)
    }
}
