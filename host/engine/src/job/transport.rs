//! The `transport` interface, and what arrives from other processes: each goes to its room.

use super::Job;
use crate::contract::{
    Access, Begun, Collecting, Completion, Fault, Meeting, Pattern, Sending, Span, WindowRequest,
    Withdrawal,
};
use crate::evidence::{Cause, Testimony};
use crate::fabric::{Eager, Mailboxes, Message, Operands, Server};
use crate::link::Control;
use crate::{Context, Host, Rank, Token};

/// Methods that a room has under the same name.
macro_rules! forward {
    ($($room:ident.$name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        pub fn $name(&self, rank: Rank, $($parameter: $type),*) -> $result {
            self.$room.$name(rank, $($parameter),*)
        }
    )*};
}

/// The WIT documents these.
impl<H: Host> Job<H> {
    forward! {
        messages.send(sending: Sending) -> Result<bool, Fault>;
        messages.probe(token: Token, pattern: Pattern, claim: bool, stay: bool) -> Begun;
        messages.receive_claimed(token: Token, buffer: Span) -> Begun;
        messages.cancel_receive(token: Token, pattern: Pattern) -> ();
        messages.cancel_send(token: Token, context: Context, to: Rank, tag: i32) -> Result<(), Fault>;
        messages.recall_send(token: Token, context: Context, to: Rank, tag: i32) -> Result<(), Fault>;
        collectives.keep_pace(token: Token, context: Context, sequence: u32) -> Result<bool, Fault>;
        windows.open_window(window: Context, base: u32, unit: u64) -> Result<(), Fault>;
        windows.attach(window: Context, region: Span) -> Result<(), Fault>;
        windows.detach(window: Context, address: u32) -> ();
        windows.close_window(window: Context) -> ();
        windows.access(access: Access) -> Begun;
        windows.lock(token: Token, window: Context, target: Rank, exclusive: bool) -> Begun;
        windows.unlock(window: Context, target: Rank) -> Result<(), Fault>;
    }

    #[inline]
    pub fn receive(
        &self,
        rank: Rank,
        token: Token,
        pattern: Pattern,
        buffer: Span,
        linger: bool,
    ) -> Begun {
        let completion = self.messages.receive(rank, token, pattern, buffer)?;
        Ok(if completion.is_none() && linger { self.poll(rank, true) } else { completion })
    }

    pub fn announce(&self, rank: Rank, call: Meeting) -> Result<bool, Fault> {
        Ok(self.collectives.announce(rank, call)?.map_err(|cause| self.end(*cause)).is_ok())
    }

    #[inline]
    pub fn collect(&self, rank: Rank, call: Collecting, linger: bool) -> Begun {
        let completion = self.collectives.collect(rank, call)?.map_err(|cause| self.end(*cause));
        Ok(if completion == Ok(None) && linger {
            self.poll(rank, true)
        } else {
            completion.unwrap_or(None)
        })
    }

    #[inline(always)]
    pub fn poll(&self, rank: Rank, linger: bool) -> Option<Completion> {
        self.fabric.linger(
            rank,
            linger,
            #[inline(always)]
            |_| self.look(rank),
        )
    }

    #[inline(always)]
    fn look(&self, rank: Rank) -> Option<Completion> {
        if !self.fabric.has_completion(rank) {
            self.progress();
            if self.fabric.has_rings() {
                let mut completion = self.messages.look(rank);
                if completion.is_none() {
                    completion = self.collectives.look(rank);
                }
                if completion.is_some() {
                    return self.ranks[rank].settled(completion);
                }
            }
        }
        self.fabric.has_completion(rank).then(|| self.fabric.take_completion(rank, false))?
    }

    /// Takes in what other processes have sent. The engine does so whenever a rank waits; a host
    /// must also do so now and then, since all its ranks may be computing.
    #[inline]
    pub fn progress(&self) {
        self.fabric.progress(self);
    }
}

impl<H: Host> Server for Job<H> {
    fn arrive(&self, mut message: Message) {
        self.messages.arrive(&mut message, Eager::No);
    }

    fn withdraw(&self, withdrawal: Withdrawal) {
        self.messages.withdraw(withdrawal);
    }

    fn serve(
        &self,
        rank: Rank,
        request: WindowRequest,
        with: &mut dyn Operands,
    ) -> Option<Completion> {
        self.windows.serve(rank, request, with)
    }

    fn control(&self, process: u32, control: Control) {
        match control {
            Control::Stalled if self.collectives.relax_pace() => {}
            Control::Stalled => self.scheduler.question_all(),
            Control::Ending(needs_answers) => _ = self.scheduler.begin_ending(needs_answers),
            Control::Wave => self.cluster.answer_wave(),
            Control::Counted(count) => {
                let Some(deadlocked) = self.cluster.add_count(count) else { return };
                if deadlocked {
                    self.testify(Testimony::Cause(Cause::Deadlock));
                }
                self.scheduler.dismiss();
            }
            Control::Dismiss => self.scheduler.dismiss(),
            Control::Parting(parting) => self.cluster.add_parting(process, *parting),
            Control::ExitCode(code) => self.cluster.set_exit_code(code),
        }
    }
}
