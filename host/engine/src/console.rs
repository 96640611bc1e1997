//! Merges the ranks' output so that no line is cut by another.
//!
//! Text passes at once, so a prompt shows. A rank that leaves a line open keeps the console until
//! it ends the line or exits, and what the others write meanwhile is held.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::Rank;

/// How much may be held behind an open line before that line is ended for its writer.
const HELD_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Where merged output goes.
pub trait Sink {
    fn write(&mut self, rank: Rank, stream: Stream, bytes: &[u8]);
}

/// One rank's open lines.
#[derive(Clone, Copy)]
struct Floor {
    rank: Rank,
    open: [bool; 2],
}

#[derive(Default)]
struct Held {
    chunks: VecDeque<(Stream, Vec<u8>)>,
    exited: bool,
}

pub struct Console<S> {
    sink: S,
    /// Begin every line with its rank.
    tagged: bool,
    floor: Option<Floor>,
    /// The last writer exited in mid-line. The line is ended only if someone writes after it.
    abandoned: [Option<Rank>; 2],
    held: FxHashMap<Rank, Held>,
    /// The ranks in `held`, in the order in which they first had to wait.
    waiting: VecDeque<Rank>,
    held_bytes: usize,
}

impl<S: Sink> Console<S> {
    pub fn new(sink: S, tagged: bool) -> Self {
        let (held, waiting) = Default::default();
        Self { sink, tagged, floor: None, abandoned: [None; 2], held, waiting, held_bytes: 0 }
    }

    pub fn sink(&mut self) -> &mut S {
        &mut self.sink
    }

    pub fn write(&mut self, rank: Rank, stream: Stream, bytes: &[u8]) {
        if self.floor.is_none_or(|floor| floor.rank == rank) {
            self.pass(rank, stream, bytes);
        } else {
            self.hold(rank, stream, bytes);
        }
        self.release();
    }

    /// A rank will write no more.
    pub fn close(&mut self, rank: Rank) {
        if let Some(held) = self.held.get_mut(&rank) {
            held.exited = true;
        } else if self.floor.is_some_and(|floor| floor.rank == rank) {
            self.abandon();
            self.release();
        }
    }

    /// Writes all that is held. Returns whether the output stops in mid-line.
    pub fn flush(&mut self) -> bool {
        while self.floor.is_some() {
            self.abandon();
            self.release();
        }
        self.abandoned != [None; 2]
    }

    fn pass(&mut self, rank: Rank, stream: Stream, bytes: &[u8]) {
        let Some(&last) = bytes.last() else { return };
        if let Some(writer) = self.abandoned[stream as usize].take() {
            self.sink.write(writer, stream, b"\n");
        }
        let mut open = self.floor.map_or([false; 2], |floor| floor.open);
        if self.tagged {
            let mut text = Vec::new();
            for (index, line) in bytes.split_inclusive(|&byte| byte == b'\n').enumerate() {
                if index > 0 || !open[stream as usize] {
                    text.extend(format!("[{rank}] ").bytes());
                }
                text.extend(line);
            }
            self.sink.write(rank, stream, &text);
        } else {
            self.sink.write(rank, stream, bytes);
        }
        open[stream as usize] = last != b'\n';
        self.floor = open.contains(&true).then_some(Floor { rank, open });
    }

    fn hold(&mut self, rank: Rank, stream: Stream, bytes: &[u8]) {
        let held = self.held.entry(rank).or_insert_with(|| {
            self.waiting.push_back(rank);
            Held::default()
        });
        match held.chunks.back_mut() {
            Some((last, chunk)) if *last == stream => chunk.extend(bytes),
            _ => held.chunks.push_back((stream, bytes.to_vec())),
        }
        self.held_bytes += bytes.len();
        if self.held_bytes > HELD_BYTES {
            self.abandon();
        }
    }

    fn abandon(&mut self) {
        let Some(Floor { rank, open }) = self.floor.take() else { return };
        for (abandoned, open) in self.abandoned.iter_mut().zip(open) {
            *abandoned = abandoned.or(open.then_some(rank));
        }
    }

    /// Lets waiting ranks write in turn, until one of them leaves a line open.
    fn release(&mut self) {
        while self.floor.is_none() {
            let Some(rank) = self.waiting.pop_front() else { return };
            let held = self.held.remove(&rank).unwrap_or_default();
            for (stream, chunk) in held.chunks {
                self.held_bytes -= chunk.len();
                self.pass(rank, stream, &chunk);
            }
            if held.exited {
                self.abandon();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Stream::Stdout, *};

    impl Sink for String {
        fn write(&mut self, _: Rank, _: Stream, bytes: &[u8]) {
            self.push_str(str::from_utf8(bytes).unwrap());
        }
    }

    #[test]
    fn a_prompt_shows_at_once_and_holds_other_lines_until_it_ends() {
        let mut console = Console::new(String::new(), true);
        console.write(0, Stdout, b"name? ");
        console.write(1, Stdout, b"one\ntw");
        console.write(2, Stdout, b"three\n");
        assert_eq!(console.sink(), "[0] name? ");
        console.write(0, Stdout, b"ok\n");
        console.write(1, Stdout, b"o\n");
        assert_eq!(console.sink(), "[0] name? ok\n[1] one\n[1] two\n[2] three\n");
    }

    #[test]
    fn a_line_left_open_at_exit_is_ended_only_for_a_later_writer() {
        let mut console = Console::new(String::new(), false);
        console.write(0, Stdout, b"a");
        console.write(1, Stdout, b"b");
        console.close(1);
        console.write(2, Stdout, b"c");
        assert!(console.flush());
        assert_eq!(console.sink(), "a\nb\nc");
    }

    #[test]
    fn held_output_is_bounded() {
        let mut console = Console::new(String::new(), false);
        console.write(0, Stdout, b"open");
        console.write(1, Stdout, &vec![b'\n'; HELD_BYTES + 1]);
        assert_eq!(console.sink().len(), "open\n".len() + HELD_BYTES + 1);
    }
}
