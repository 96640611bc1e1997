//! Forwards the `wasmpi:mpi` imports to the engine.

use std::task::Poll;

use wasmpi_engine::contract::{Access, Collecting, Sending};
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Result, StoreContextMut};

use crate::rank::{RankState, stack};
use crate::registry::{self, RegistryView};

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "rank",
        imports: {
            "wasmpi:mpi/transport.wait": async | trappable,
            default: trappable,
        },
    });
}

use bindings::wasmpi::mpi::{diagnostics, job, transport};
use transport::{Completion, Context, Meeting, Pattern, Span, Token};

wasmpi_engine::convert_bindings!();

type Store<'a> = StoreContextMut<'a, RankState>;

pub(crate) fn add_to_linker(linker: &mut Linker<RankState>) -> Result<()> {
    transport::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    registry::add_to_linker(linker, |state| RegistryView {
        registry: state.job().registry(),
        rank: state.rank,
    })?;
    add_job(linker)?;
    add_diagnostics(linker)
}

/// Defines imports over the generated types. The generated traits do not see the store, from which
/// a backtrace is taken.
macro_rules! define {
    ($linker:ident, $interface:literal, |$store:ident, $job:ident, $rank:ident| {
        $($name:literal ($($parameter:ident: $type:ty),*) => $result:expr,)*
    }) => {{
        let mut interface = $linker.instance($interface)?;
        $(interface.func_wrap($name, |$store: Store<'_>, ($($parameter,)*): ($($type,)*)| {
            let ($job, $rank) = ($store.data().job(), $store.data().rank);
            let result = $result;
            Ok(result)
        })?;)*
        Ok(())
    }};
}

fn add_job(linker: &mut Linker<RankState>) -> Result<()> {
    define!(linker, "wasmpi:mpi/job@1.0.0", |store, job, rank| {
        "locate"() => (job::Placement::from(job.locate(rank)),),
        "set-active"(active: bool) => job.set_active(rank, active),
        "now"() => { _ = rank; (job.now(),) },
        "set-exit-code"(code: i32) => job.set_exit_code(rank, code, || stack(&store)),
    })
}

fn add_diagnostics(linker: &mut Linker<RankState>) -> Result<()> {
    use diagnostics::{Call, Finding, Run, Severity, Term};
    define!(linker, "wasmpi:mpi/diagnostics@1.0.0", |store, job, rank| {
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

impl transport::Host for RankState {
    #[inline]
    fn send(
        &mut self,
        token: Token,
        context: Context,
        destination: u32,
        label: u32,
        tag: i32,
        data: Span,
        mode: transport::SendMode,
    ) -> Result<bool> {
        let (data, mode) = (data.into(), mode.into());
        Ok(self
            .job()
            .send(self.rank, Sending { token, context, destination, label, tag, data, mode })?)
    }

    #[inline]
    fn receive(
        &mut self,
        token: Token,
        pattern: Pattern,
        buffer: Span,
        linger: bool,
    ) -> Result<Option<Completion>> {
        Ok(self
            .job()
            .receive(self.rank, token, pattern.into(), buffer.into(), linger)?
            .map(Into::into))
    }

    fn probe(
        &mut self,
        token: Token,
        pattern: Pattern,
        claim: bool,
        stay: bool,
    ) -> Result<Option<Completion>> {
        Ok(self.job().probe(self.rank, token, pattern.into(), claim, stay)?.map(Into::into))
    }

    fn receive_claimed(&mut self, token: Token, buffer: Span) -> Result<Option<Completion>> {
        Ok(self.job().receive_claimed(self.rank, token, buffer.into())?.map(Into::into))
    }

    fn cancel_receive(&mut self, token: Token, pattern: Pattern) -> Result<()> {
        self.job().cancel_receive(self.rank, token, pattern.into());
        Ok(())
    }

    fn cancel_send(
        &mut self,
        token: Token,
        context: Context,
        destination: u32,
        tag: i32,
    ) -> Result<()> {
        Ok(self.job().cancel_send(self.rank, token, context, destination, tag)?)
    }

    fn recall_send(
        &mut self,
        token: Token,
        context: Context,
        destination: u32,
        tag: i32,
    ) -> Result<()> {
        Ok(self.job().recall_send(self.rank, token, context, destination, tag)?)
    }

    #[inline]
    fn poll(&mut self, linger: bool) -> Result<Option<Completion>> {
        Ok(self.job().poll(self.rank, linger).map(Into::into))
    }

    async fn wait(&mut self, pause: transport::Pause) -> Result<transport::Wakeup> {
        let mut wakeup = self.job().wait(self.rank, pause.into());
        loop {
            if let Some(wakeup) = wakeup {
                return Ok(wakeup.into());
            }
            suspend().await;
            wakeup = self.job().resumed(self.rank);
        }
    }

    fn announce(&mut self, meeting: Meeting) -> Result<bool> {
        Ok(self.job().announce(self.rank, meeting.into())?)
    }

    #[inline]
    fn collect(
        &mut self,
        token: Token,
        meeting: Meeting,
        member: u32,
        exchange: transport::Exchange,
        input: Span,
        output: u32,
        linger: bool,
    ) -> Result<Option<Completion>> {
        let (meeting, exchange, input) = (meeting.into(), exchange.into(), input.into());
        let call = Collecting { token, meeting, member, exchange, input, output };
        Ok(self.job().collect(self.rank, call, linger)?.map(Into::into))
    }

    fn open_window(&mut self, window: Context, base: u32, unit: u64) -> Result<()> {
        Ok(self.job().open_window(self.rank, window, base, unit)?)
    }

    fn attach(&mut self, window: Context, region: Span) -> Result<()> {
        Ok(self.job().attach(self.rank, window, region.into())?)
    }

    fn detach(&mut self, window: Context, address: u32) -> Result<()> {
        self.job().detach(self.rank, window, address);
        Ok(())
    }

    fn close_window(&mut self, window: Context) -> Result<()> {
        self.job().close_window(self.rank, window);
        Ok(())
    }

    fn access(
        &mut self,
        token: Token,
        window: Context,
        target: u32,
        displacement: i64,
        pieces: Vec<transport::Piece>,
        update: transport::Update,
        origin: u32,
        fetch: Option<u32>,
    ) -> Result<Option<Completion>> {
        let (pieces, update) = (convert_all(pieces), update.into());
        let access = Access { token, window, target, displacement, pieces, update, origin, fetch };
        Ok(self.job().access(self.rank, access)?.map(Into::into))
    }

    fn lock(
        &mut self,
        token: Token,
        window: Context,
        target: u32,
        exclusive: bool,
    ) -> Result<Option<Completion>> {
        Ok(self.job().lock(self.rank, token, window, target, exclusive)?.map(Into::into))
    }

    fn unlock(&mut self, window: Context, target: u32) -> Result<()> {
        Ok(self.job().unlock(self.rank, window, target)?)
    }
}

fn convert_all<T: Into<U>, U>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(Into::into).collect()
}
