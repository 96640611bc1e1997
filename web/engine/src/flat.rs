//! The imports on a message's path, with the parameters that the canonical ABI flattens them to.
//!
//! `result` is the address at which the rank wants an `option<completion>` or a `wakeup`. Both are
//! a case number followed by a completion's five words.

// The WIT decides how many parameters there are.
#![allow(clippy::too_many_arguments)]

use wasm_bindgen::prelude::*;
use wasmpi_engine::contract::{
    Completion, Fault, Outcome, Pattern, Pause, SendMode, Sending, Span, Wakeup,
};
use wasmpi_engine::{Context, Rank, Token};

use crate::Engine;

#[wasm_bindgen]
impl Engine {
    pub fn now(&self) -> u64 {
        self.job.now()
    }

    pub fn leave(&self, rank: Rank) {
        self.job.leave(rank);
    }

    pub fn send(
        &self,
        rank: Rank,
        token: Token,
        context: Context,
        destination: Rank,
        label: u32,
        tag: i32,
        address: u32,
        length: u32,
        mode: u32,
    ) -> Result<bool, JsError> {
        let mode = case(&[SendMode::Standard, SendMode::Synchronous, SendMode::Buffered], mode)?;
        let data = Span { address, length };
        Ok(self.job.send(rank, Sending { token, context, destination, label, tag, data, mode })?)
    }

    pub fn receive(
        &self,
        rank: Rank,
        token: Token,
        context: Context,
        source: i32,
        tag: i32,
        address: u32,
        length: u32,
        linger: u32,
        result: u32,
    ) -> Result<(), JsError> {
        let (pattern, buffer) = (Pattern { context, source, tag }, Span { address, length });
        self.store_option(
            rank,
            result,
            self.job.receive(rank, token, pattern, buffer, linger != 0)?,
        );
        Ok(())
    }

    pub fn poll(&self, rank: Rank, linger: u32, result: u32) {
        self.store_option(rank, result, self.job.poll(rank, linger != 0));
    }

    /// Returns whether the rank may go on. If not, it is to be suspended until `resumed` says so.
    pub fn wait(&self, rank: Rank, pause: u32, result: u32) -> Result<bool, JsError> {
        let pause = case(&[Pause::Blocked, Pause::Polling, Pause::Turn, Pause::Choice], pause)?;
        Ok(self.store_wakeup(rank, result, self.job.wait(rank, pause)))
    }

    pub fn resumed(&self, rank: Rank, result: u32) -> bool {
        self.store_wakeup(rank, result, self.job.resumed(rank))
    }
}

impl Engine {
    fn store_option(&self, rank: Rank, address: u32, completion: Option<Completion>) {
        self.store(rank, address, completion.is_some().into(), completion);
    }

    fn store_wakeup(&self, rank: Rank, address: u32, wakeup: Option<Wakeup>) -> bool {
        match wakeup {
            Some(Wakeup::Completed(completion)) => self.store(rank, address, 0, Some(completion)),
            Some(Wakeup::Resumed) => self.store(rank, address, 1, None),
            Some(Wakeup::Questioned) => self.store(rank, address, 2, None),
            None => return false,
        }
        true
    }

    fn store(&self, rank: Rank, address: u32, case: u32, completion: Option<Completion>) {
        const UNUSED: Completion =
            Completion { token: 0, outcome: Outcome::Done, label: 0, tag: 0, length: 0 };
        let Completion { token, outcome, label, tag, length } = completion.unwrap_or(UNUSED);
        self.job.host().store(rank, address, case, token, outcome as u32, label, tag, length);
    }
}

fn case<T: Copy>(cases: &[T], number: u32) -> Result<T, Fault> {
    cases.get(number as usize).copied().ok_or(Fault::Invalid("an enum has no such case"))
}
