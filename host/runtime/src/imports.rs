//! Forwards the `wasmpi:mpi` imports to the engine.

use std::task::Poll;

use wasmpi_engine::contract::{Access, Collecting, Sending, Wakeup};
use wasmtime::component::Linker;
use wasmtime::{Result, StoreContextMut};

use crate::lowering::Completed;
use crate::rank::{RankState, stack};
use crate::registry::{self, RegistryView};

mod bindings {
    wasmtime::component::bindgen!({ path: "../../wit", world: "rank" });
}

pub(crate) use bindings::wasmpi::mpi::transport;
use bindings::wasmpi::mpi::{diagnostics, job};
use transport::{Context, Meeting, Pattern, Span, Token};

wasmpi_engine::convert_bindings!();

type Store<'a> = StoreContextMut<'a, RankState>;

pub(crate) fn add_to_linker(linker: &mut Linker<RankState>) -> Result<()> {
    add_transport(linker)?;
    registry::add_to_linker(linker, |state| RegistryView {
        registry: state.job().registry(),
        rank: state.rank,
    })?;
    add_job(linker)?;
    add_diagnostics(linker)
}

/// Defines imports over the generated types. The generated traits do not see the store, from which
/// a backtrace is taken, and cannot return a [`Completed`].
macro_rules! define {
    ($interface:ident, |$store:ident, $job:ident, $rank:ident| {
        $($name:literal ($($parameter:ident: $type:ty),*) => $result:expr,)*
    }) => {{
        $($interface.func_wrap($name, |$store: Store<'_>, ($($parameter,)*): ($($type,)*)| {
            let ($job, $rank) = ($store.data().job(), $store.data().rank);
            let result = $result;
            Ok(result)
        })?;)*
        Ok(())
    }};
}

fn add_job(linker: &mut Linker<RankState>) -> Result<()> {
    let mut interface = linker.instance("wasmpi:mpi/job@1.0.0")?;
    define!(interface, |store, job, rank| {
        "locate"() => (job::Placement::from(job.locate(rank)),),
        "set-active"(active: bool) => job.set_active(rank, active),
        "now"() => { _ = rank; (job.now(),) },
        "set-exit-code"(code: i32) => job.set_exit_code(rank, code, || stack(&store)),
    })
}

fn add_transport(linker: &mut Linker<RankState>) -> Result<()> {
    use transport::{Exchange, Pause, Piece, SendMode, Update};
    let mut interface = linker.instance("wasmpi:mpi/transport@1.0.0")?;
    interface.func_wrap_async("wait", |mut store: Store<'_>, (pause,): (Pause,)| {
        Box::new(async move { Ok(Completed(wait(store.data_mut(), pause).await)) })
    })?;
    define!(interface, |store, job, rank| {
        "send"(
            token: Token, context: Context, destination: u32, label: u32, tag: i32, data: Span,
            mode: SendMode
        ) => {
            let (data, mode) = (data.into(), mode.into());
            (job.send(rank, Sending { token, context, destination, label, tag, data, mode })?,)
        },
        "receive"(token: Token, pattern: Pattern, buffer: Span, linger: bool) =>
            Completed(job.receive(rank, token, pattern.into(), buffer.into(), linger)?),
        "probe"(token: Token, pattern: Pattern, claim: bool, stay: bool) =>
            Completed(job.probe(rank, token, pattern.into(), claim, stay)?),
        "receive-claimed"(token: Token, buffer: Span) =>
            Completed(job.receive_claimed(rank, token, buffer.into())?),
        "cancel-receive"(token: Token, pattern: Pattern) =>
            job.cancel_receive(rank, token, pattern.into()),
        "cancel-send"(token: Token, context: Context, destination: u32, tag: i32) =>
            job.cancel_send(rank, token, context, destination, tag)?,
        "recall-send"(token: Token, context: Context, destination: u32, tag: i32) =>
            job.recall_send(rank, token, context, destination, tag)?,
        "poll"(linger: bool) => Completed(job.poll(rank, linger)),
        "announce"(meeting: Meeting) => (job.announce(rank, meeting.into())?,),
        "collect"(
            token: Token, meeting: Meeting, member: u32, exchange: Exchange, input: Span,
            output: u32, linger: bool
        ) => {
            let (meeting, exchange, input) = (meeting.into(), exchange.into(), input.into());
            let call = Collecting { token, meeting, member, exchange, input, output };
            Completed(job.collect(rank, call, linger)?)
        },
        "open-window"(window: Context, base: u32, unit: u64) =>
            job.open_window(rank, window, base, unit)?,
        "attach"(window: Context, region: Span) => job.attach(rank, window, region.into())?,
        "detach"(window: Context, address: u32) => job.detach(rank, window, address),
        "close-window"(window: Context) => job.close_window(rank, window),
        "access"(
            token: Token, window: Context, target: u32, displacement: i64, pieces: Vec<Piece>,
            update: Update, origin: u32, fetch: Option<u32>
        ) => {
            let (pieces, update) = (convert_all(pieces), update.into());
            let access =
                Access { token, window, target, displacement, pieces, update, origin, fetch };
            Completed(job.access(rank, access)?)
        },
        "lock"(token: Token, window: Context, target: u32, exclusive: bool) =>
            Completed(job.lock(rank, token, window, target, exclusive)?),
        "unlock"(window: Context, target: u32) => job.unlock(rank, window, target)?,
    })
}

fn add_diagnostics(linker: &mut Linker<RankState>) -> Result<()> {
    use diagnostics::{Call, Finding, Run, Severity, Term};
    let mut interface = linker.instance("wasmpi:mpi/diagnostics@1.0.0")?;
    define!(interface, |store, job, rank| {
        "enter"(call: Call) => (job.enter(rank, call.into(), stack(&store)),),
        "leave"() => job.leave(rank),
        "explain"(call: Call, awaited: Vec<Token>) =>
            job.explain(rank, call.into(), awaited, stack(&store)),
        "set-signature"(runs: Vec<Run>, repeats: u64) =>
            job.set_signature(rank, convert_all(runs), repeats),
        "set-terms"(terms: Vec<Term>) => job.set_terms(rank, convert_all(terms)),
        "report"(severity: Severity, finding: Finding) =>
            job.report(rank, severity.into(), finding.into(), stack(&store)),
        "fail"(finding: Finding, exit_code: Option<i32>) =>
            job.fail(rank, finding.into(), exit_code, stack(&store)),
    })
}

/// Leaves the worker once. The engine knows when to come back, so no waker is needed.
pub(crate) fn suspend() -> impl Future<Output = ()> {
    let mut suspended = false;
    std::future::poll_fn(move |_| {
        if std::mem::replace(&mut suspended, true) { Poll::Ready(()) } else { Poll::Pending }
    })
}

async fn wait(state: &mut RankState, pause: transport::Pause) -> Wakeup {
    let mut wakeup = state.job().wait(state.rank, pause.into());
    loop {
        if let Some(wakeup) = wakeup {
            return wakeup;
        }
        suspend().await;
        wakeup = state.job().resumed(state.rank);
    }
}

fn convert_all<T: Into<U>, U>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(Into::into).collect()
}
