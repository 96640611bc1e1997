//! The `completions` interface: many receives or completions in one call.

use super::Job;
use crate::contract::{Completion, Fault, Pattern, Span};
use crate::fabric::Mailboxes;
use crate::{Context, Host, Rank, Token};

/// How many records are copied from or to a rank's memory at once.
const BATCH: usize = 32;

type Word = [u8; 4];

#[inline(always)]
fn receive_of(record: &[Word; 7]) -> (Token, Pattern, Span) {
    let [token, low, high, source, tag, address, length] = record.map(u32::from_le_bytes);
    let context = Context::from(high) << 32 | Context::from(low);
    (token, Pattern { context, source: source as i32, tag: tag as i32 }, Span { address, length })
}

#[inline(always)]
fn record_of(Completion { token, outcome, label, tag, length }: Completion) -> [Word; 5] {
    [token, outcome as u32, label, tag as u32, length].map(u32::to_le_bytes)
}

/// The WIT documents these.
impl<H: Host> Job<H> {
    pub fn post(
        &self,
        rank: Rank,
        token: Token,
        pattern: Pattern,
        buffer: Span,
    ) -> Result<(), Fault> {
        self.messages.post(rank, [(token, pattern, buffer)])
    }

    pub fn post_many(&self, rank: Rank, records: Span) -> Result<(), Fault> {
        let (start, mut batch) = (self.ranks.lent(rank, records)?, [[Word::default(); 7]; BATCH]);
        let (length, record_bytes) = (records.length as usize, size_of_val(&batch[0]));
        if !length.is_multiple_of(record_bytes) {
            return Err(Fault::Invalid("the records of receives are not whole"));
        }
        for offset in (0..length).step_by(size_of_val(&batch)) {
            let batch = &mut batch[..BATCH.min((length - offset) / record_bytes)];
            let bytes = batch.as_flattened_mut().as_flattened_mut();
            self.host().read(start.offset(offset as u32), bytes);
            self.messages.post(rank, batch.iter().map(receive_of))?;
        }
        Ok(())
    }

    pub fn poll_many(&self, rank: Rank, room: Span, linger: bool) -> Result<u32, Fault> {
        let (start, mut batch) = (self.ranks.lent(rank, room)?, [[Word::default(); 5]; BATCH]);
        let (most, mut count) = (BATCH.min(room.length as usize / size_of_val(&batch[0])), 0);
        while count < most
            && let Some(completion) = self.poll(rank, linger && count == 0)
        {
            (batch[count], count) = (record_of(completion), count + 1);
            // Those in the queue are older than any that the ring would give.
            if !self.fabric.has_completion(rank) {
                let before = count;
                self.messages.look_at_many(
                    rank,
                    (most - count) as u32,
                    #[inline(always)]
                    |completion| (batch[count], count) = (record_of(completion), count + 1),
                );
                self.ranks[rank].settle_many((count - before) as i32);
            }
        }
        self.host().write(start, batch[..count].as_flattened().as_flattened());
        Ok(count as u32)
    }
}
