//! The imports that ranks call most, with the parameters that the canonical ABI flattens them to.
//!
//! `result` is the address at which the rank wants an `option<completion>` or a `wakeup`.
//!
//! The three calls that every message takes return a status in place of a `Result`, for which the
//! browser would make an array each time. A negative status means that [`Engine::fault`] says why.

// The WIT decides how many parameters there are.
#![allow(clippy::too_many_arguments)]

use std::cell::Cell;

use wasm_bindgen::prelude::*;
use wasmpi_engine::contract::{
    Collecting, Exchange, Fault, Meeting, Pattern, Pause, Reduction, SendMode, Sending, Span,
    Wakeup, Words,
};
use wasmpi_engine::diagnosis::{Call, Run, Site, Term};
use wasmpi_engine::{Context, Host, Place, Rank, Token};

use crate::Engine;

thread_local!(static FAULT: Cell<Option<Fault>> = const { Cell::new(None) });

fn status(result: Result<bool, Fault>) -> i32 {
    result.inspect_err(|&fault| FAULT.set(Some(fault))).map_or(-1, i32::from)
}

#[wasm_bindgen]
impl Engine {
    /// The cause of the last negative status.
    pub fn fault(&self) -> Option<String> {
        FAULT.take().map(|fault| fault.to_string())
    }

    pub fn now(&self) -> u64 {
        self.job.now()
    }

    pub fn enter(
        &self,
        rank: Rank,
        stack: Vec<u32>,
        name: u32,
        name_length: u32,
        arguments: u32,
        arguments_length: u32,
    ) -> Result<Site, JsError> {
        let name = self.string(rank, name, name_length)?;
        let arguments = self.string(rank, arguments, arguments_length)?;
        Ok(self.job.enter(rank, Call { name, arguments }, stack))
    }

    #[wasm_bindgen(js_name = setSignature)]
    pub fn set_signature(
        &self,
        rank: Rank,
        runs: u32,
        count: u32,
        repeats: u64,
    ) -> Result<(), JsError> {
        let runs = self.list(rank, runs, count, |[name, length, low, high]| {
            Ok(Run {
                datatype: self.string(rank, name, length)?,
                count: u64::from(high) << 32 | u64::from(low),
            })
        })?;
        self.job.set_signature(rank, runs, repeats);
        Ok(())
    }

    #[wasm_bindgen(js_name = setTerms)]
    pub fn set_terms(&self, rank: Rank, terms: u32, count: u32) -> Result<(), JsError> {
        let terms = self.list(rank, terms, count, |[subject, subject_length, value, length]| {
            Ok(Term {
                subject: self.string(rank, subject, subject_length)?,
                value: self.string(rank, value, length)?,
            })
        })?;
        self.job.set_terms(rank, terms);
        Ok(())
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
    ) -> i32 {
        let mode = case(&[SendMode::Standard, SendMode::Synchronous, SendMode::Buffered], mode);
        let data = Span { address, length };
        let sending = |mode| Sending { token, context, destination, label, tag, data, mode };
        status(mode.and_then(|mode| self.job.send(rank, sending(mode))))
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
    ) -> i32 {
        let (pattern, buffer) = (Pattern { context, source, tag }, Span { address, length });
        let received = self.job.receive(rank, token, pattern, buffer, linger != 0);
        status(received.map(|completion| self.store(rank, result, completion)).and(Ok(true)))
    }

    pub fn probe(
        &self,
        rank: Rank,
        token: Token,
        context: Context,
        source: i32,
        tag: i32,
        claim: u32,
        stay: u32,
        result: u32,
    ) -> Result<(), JsError> {
        let pattern = Pattern { context, source, tag };
        self.store(rank, result, self.job.probe(rank, token, pattern, claim != 0, stay != 0)?);
        Ok(())
    }

    pub fn announce(
        &self,
        rank: Rank,
        context: Context,
        sequence: u32,
        members: u32,
        fingerprint: u32,
        address: u32,
        length: u32,
        root: i32,
    ) -> Result<bool, JsError> {
        let name = Span { address, length };
        Ok(self
            .job
            .announce(rank, Meeting { context, sequence, members, fingerprint, name, root })?)
    }

    pub fn collect(
        &self,
        rank: Rank,
        token: Token,
        context: Context,
        sequence: u32,
        members: u32,
        fingerprint: u32,
        name: u32,
        name_length: u32,
        root: i32,
        member: u32,
        exchange: u32,
        operator: u16,
        datatype: u16,
        address: u32,
        length: u32,
        output: u32,
        linger: u32,
        result: u32,
    ) -> Result<(), JsError> {
        let (name, input) = (Span { address: name, length: name_length }, Span { address, length });
        let meeting = Meeting { context, sequence, members, fingerprint, name, root };
        let all_reduce = Exchange::AllReduce(Reduction { operator, datatype });
        let exchange = case(&[Exchange::Barrier, all_reduce, Exchange::AllToAll], exchange)?;
        let call = Collecting { token, meeting, member, exchange, input, output };
        self.store(rank, result, self.job.collect(rank, call, linger != 0)?);
        Ok(())
    }

    pub fn poll(&self, rank: Rank, linger: u32, result: u32) {
        self.store(rank, result, self.job.poll(rank, linger != 0));
    }

    /// Returns whether the rank may go on. If not, it is to be suspended until `resumed` says so.
    pub fn wait(&self, rank: Rank, pause: u32, result: u32) -> i32 {
        let pause = case(&[Pause::Blocked, Pause::Polling, Pause::Turn, Pause::Choice], pause);
        status(pause.map(|pause| self.store_wakeup(rank, result, self.job.wait(rank, pause))))
    }

    pub fn resumed(&self, rank: Rank, result: u32) -> bool {
        self.store_wakeup(rank, result, self.job.resumed(rank))
    }
}

impl Engine {
    fn bytes(&self, rank: Rank, address: u32, length: u64) -> Result<Vec<u8>, Fault> {
        if u64::from(address) + length > self.job.host().memory_size(rank) {
            return Err(Fault::OutsideMemory);
        }
        let mut bytes = vec![0; length as usize];
        self.job.host().read(Place { rank, address }, &mut bytes);
        Ok(bytes)
    }

    fn string(&self, rank: Rank, address: u32, length: u32) -> Result<String, JsError> {
        Ok(String::from_utf8(self.bytes(rank, address, length.into())?)?)
    }

    /// Reads a list of records that take four words each.
    fn list<T>(
        &self,
        rank: Rank,
        address: u32,
        count: u32,
        lift: impl Fn([u32; 4]) -> Result<T, JsError>,
    ) -> Result<Vec<T>, JsError> {
        let bytes = self.bytes(rank, address, 16 * u64::from(count))?;
        let (records, _) = bytes.as_chunks::<4>().0.as_chunks::<4>();
        records.iter().map(|record| lift(record.map(u32::from_le_bytes))).collect()
    }

    fn store_wakeup(&self, rank: Rank, address: u32, wakeup: Option<Wakeup>) -> bool {
        wakeup.map(|wakeup| self.store(rank, address, wakeup)).is_some()
    }

    fn store(&self, rank: Rank, address: u32, result: impl Words) {
        let [case, token, outcome, label, tag, length] = result.words();
        self.job.host().store(rank, address, case, token, outcome, label, tag as i32, length);
    }
}

fn case<T: Copy>(cases: &[T], number: u32) -> Result<T, Fault> {
    cases.get(number as usize).copied().ok_or(Fault::Invalid("an enum has no such case"))
}
