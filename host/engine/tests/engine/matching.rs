//! Random traffic, against the matching rules as the MPI standard gives them.

use fastrand::Rng;
use wasmpi_engine::contract::{Completion, Outcome, Pattern, SendMode, Sending, Span};
use wasmpi_engine::limits::EAGER_BYTES;
use wasmpi_engine::{Host, Job, Options, Place, Rank, Token};

use crate::world::{self, Fake};

/// On both sides of each length at which the engine takes another way.
const LENGTHS: [u32; 9] = [0, 8, 16, 17, 33, 224, 225, EAGER_BYTES, 2 * EAGER_BYTES];

/// Where a rank writes what it gives to `post_many`.
const RECORDS: u32 = world::MEMORY - 28;

#[derive(Clone)]
struct Message {
    source: Rank,
    send: Sending,
    bytes: Vec<u8>,
    /// Its send is not complete yet.
    pending: bool,
}

#[derive(Clone, Copy)]
struct Receive {
    token: Token,
    pattern: Pattern,
    /// `None` for a probe.
    buffer: Option<Span>,
}

/// One rank of the model: two lists that are searched from the oldest.
#[derive(Clone, Default)]
struct Model {
    posted: Vec<Receive>,
    unexpected: Vec<Message>,
    completions: Vec<Completion>,
    /// What its buffers must hold.
    contents: Vec<(Span, Vec<u8>)>,
    next_address: u32,
}

fn accepts(pattern: Pattern, message: &Message) -> bool {
    pattern.context == message.send.context
        && [-1, message.source as i32].contains(&pattern.source)
        && [-1, message.send.tag].contains(&pattern.tag)
}

fn bare(token: Token, outcome: Outcome) -> Completion {
    Completion { token, outcome, label: 0, tag: 0, length: 0 }
}

impl Model {
    fn allocate(&mut self, length: u32) -> Option<Span> {
        let span = Span { address: self.next_address, length };
        (span.address + length <= RECORDS).then(|| {
            self.next_address += length;
            span
        })
    }

    fn complete(&mut self, receive: Receive, message: &Message) {
        let Sending { label, tag, data: Span { length, .. }, .. } = message.send;
        self.completions.push(Completion {
            label,
            tag,
            length,
            ..bare(receive.token, Outcome::Done)
        });
        self.contents.extend(receive.buffer.map(|buffer| {
            let mut bytes = message.bytes.clone();
            bytes.resize(buffer.length as usize, 0);
            (buffer, bytes)
        }));
    }

    /// Returns whether the send is complete.
    fn arrive(&mut self, message: Message) -> bool {
        while let Some(index) = self.posted.iter().position(|one| accepts(one.pattern, &message)) {
            let receive = self.posted.remove(index);
            self.complete(receive, &message);
            if receive.buffer.is_some() {
                return true;
            }
        }
        !self.unexpected.push_mut(message).pending
    }
}

struct Trial {
    job: Job<Fake>,
    models: Vec<Model>,
    /// By rank: the completions that the engine has given.
    given: Vec<Vec<Completion>>,
    rng: Rng,
}

impl Trial {
    fn send(&mut self, rank: Rank, token: Token) -> Option<()> {
        let (rng, destination) =
            (&mut self.rng, (token * 7 + token / 64) % self.models.len() as u32);
        let data = self.models[rank as usize].allocate(rng.choice(LENGTHS)?)?;
        let mut bytes = vec![0; data.length as usize];
        rng.fill(&mut bytes);
        self.job.host().write(Place { rank, address: data.address }, &bytes);
        let mode = rng.choice([SendMode::Standard, SendMode::Synchronous, SendMode::Buffered])?;
        let (context, tag) = (rng.u64(..2), rng.i32(0..3));
        let send = Sending { token, context, destination, label: rank + 100, tag, data, mode };
        let pending = mode == SendMode::Synchronous
            || mode == SendMode::Standard && data.length > EAGER_BYTES;
        let done = self.models[destination as usize].arrive(Message {
            source: rank,
            send,
            bytes,
            pending,
        });
        assert_eq!(self.job.send(rank, send), Ok(done));
        Some(())
    }

    fn receive(&mut self, rank: Rank, token: Token, probe: bool) -> Option<()> {
        let (rng, size) = (&mut self.rng, self.models.len() as i32);
        let source = if rng.bool() { -1 } else { rng.i32(0..size) };
        let pattern = Pattern { context: rng.u64(..2), source, tag: rng.i32(-1..3) };
        let model = &mut self.models[rank as usize];
        let buffer = if probe { None } else { Some(model.allocate(rng.choice(LENGTHS)?)?) };
        let found = model.unexpected.iter().position(|message| accepts(pattern, message));
        let is_posted = !probe && rng.u8(..4) == 0;
        let given = match buffer {
            None => self.job.probe(rank, token, pattern, false, true),
            Some(buffer) if found.is_some() && !is_posted && rng.bool() => {
                assert!(self.job.probe(rank, token, pattern, true, false).unwrap().is_some());
                self.job.receive_claimed(rank, token, buffer)
            }
            Some(buffer) if is_posted && rng.bool() => {
                let Pattern { context, source, tag } = pattern;
                let words = [token, context as u32, 0, source as u32, tag as u32, buffer.address];
                let record = words.into_iter().chain([buffer.length]).flat_map(u32::to_le_bytes);
                self.job.host().write(Place { rank, address: RECORDS }, &Vec::from_iter(record));
                self.job.post_many(rank, Span { address: RECORDS, length: 28 }).map(|()| None)
            }
            Some(buffer) if is_posted => self.job.post(rank, token, pattern, buffer).map(|()| None),
            Some(buffer) => self.job.receive(rank, token, pattern, buffer, false),
        };
        assert_eq!(given.unwrap().is_some(), found.is_some() && !is_posted);
        self.given[rank as usize].extend(given.unwrap());
        let receive = Receive { token, pattern, buffer };
        let Some(index) = found else {
            model.posted.push(receive);
            return None;
        };
        let message =
            if probe { model.unexpected[index].clone() } else { model.unexpected.remove(index) };
        model.complete(receive, &message);
        if message.pending && !probe {
            self.models[message.source as usize]
                .completions
                .push(bare(message.send.token, Outcome::Done));
        }
        Some(())
    }

    fn cancel_receive(&mut self, rank: Rank) -> Option<()> {
        let model = &mut self.models[rank as usize];
        let Receive { token, pattern, .. } =
            model.posted.remove(self.rng.choice(0..model.posted.len())?);
        model.completions.push(bare(token, Outcome::Cancelled));
        self.job.cancel_receive(rank, token, pattern);
        Some(())
    }

    fn cancel_send_to(&mut self, rank: Rank) -> Option<()> {
        let queue = &mut self.models[rank as usize].unexpected;
        let Message { source, send, pending, .. } = queue.remove(self.rng.choice(0..queue.len())?);
        self.models[source as usize].completions.push(bare(send.token, Outcome::Cancelled));
        let withdraw = if pending { Job::cancel_send } else { Job::recall_send };
        withdraw(&self.job, source, send.token, send.context, rank, send.tag).unwrap();
        Some(())
    }

    fn compare(&mut self, rank: Rank) -> Option<()> {
        let (model, given) = (&mut self.models[rank as usize], &mut self.given[rank as usize]);
        given.extend(std::iter::from_fn(|| self.job.poll(rank, false)));
        given.sort_by_key(|completion| completion.token);
        model.completions.sort_by_key(|completion| completion.token);
        assert_eq!(std::mem::take(given), std::mem::take(&mut model.completions));
        for (buffer, bytes) in model.contents.drain(..) {
            assert!(self.job.host().bytes(rank, buffer) == bytes, "rank {rank}, {buffer:?}");
        }
        Some(())
    }
}

fn agrees_with_the_model(options: impl Fn(u32) -> Options) {
    for (seed, size) in (0..48).zip((1..=16).cycle()) {
        let (models, given) =
            (vec![Model::default(); size as usize], vec![Vec::new(); size as usize]);
        let mut trial = Trial {
            job: world::job(size, options(size)),
            models,
            given,
            rng: Rng::with_seed(seed),
        };
        for token in 0..200 * size {
            let rank = trial.rng.u32(..size);
            // Sends and receives lead by turns, so that both queues grow long enough to be indexed.
            let sends = if token / (50 * size) % 2 == seed as u32 % 2 { 15 } else { 2 };
            match trial.rng.u32(..21) {
                step if step < sends => trial.send(rank, token),
                ..17 => trial.receive(rank, token, false),
                17 => trial.receive(rank, token, true),
                18 => trial.cancel_receive(rank),
                19 => trial.cancel_send_to(rank),
                _ => trial.compare(rank),
            };
        }
        (0..size).for_each(|rank| _ = trial.compare(rank));
    }
}

#[test]
fn on_ranks_that_share_a_core() {
    agrees_with_the_model(|_| Options::default());
}

#[test]
fn on_ranks_that_have_a_core_each() {
    agrees_with_the_model(world::dedicated);
}

#[test]
fn under_observation() {
    agrees_with_the_model(|size| Options { trace: true, stats: true, ..world::dedicated(size) });
}
