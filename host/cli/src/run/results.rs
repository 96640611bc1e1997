//! `--report` and `--trace`.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::files::{Destination, Granted};

/// How long a stream may take nothing once the job should have ended.
const PATIENCE: Duration = Duration::from_secs(2);
/// Small, so that a slow reader is seen to make progress.
const PIECE: usize = 4096;

/// The report's and the trace's destinations, with their paths as they were given.
pub struct Results([Option<(PathBuf, Destination)>; 2]);

impl Results {
    pub fn open(paths: [Option<&Path>; 2], granted: &Granted) -> Result<Self> {
        let open = |path: &Path| {
            let destination = Destination::open(path, granted).context(cannot_write(path))?;
            anyhow::Ok((path.to_owned(), destination))
        };
        let [report, trace] = paths;
        let opened = [report.map(open).transpose()?, trace.map(open).transpose()?];
        if let [Some((_, report)), Some((_, trace))] = &opened {
            ensure!(!report.is_same_file(trace), "--report and --trace name the same file");
        }
        Ok(Self(opened))
    }

    /// Writes the report and the trace, and returns what failed. Files come first, since a stream
    /// may keep it waiting; streams come after `print`, which they may share a pipe with.
    pub fn write(
        self,
        texts: [String; 2],
        print: impl FnOnce(),
        is_overdue: &dyn Fn() -> bool,
    ) -> Vec<anyhow::Error> {
        let (mut streams, mut outcomes) = (Vec::new(), Vec::new());
        for (result, text) in self.0.into_iter().zip(texts) {
            match result {
                Some((path, Destination::File(file))) => {
                    outcomes.push(file.write(text.as_bytes()).context(cannot_write(&path)));
                }
                Some((path, Destination::Stream(stream))) => streams.push((path, stream, text)),
                None => {}
            }
        }
        print();
        for (path, stream, text) in streams {
            outcomes.push(write_while_read(stream, text, is_overdue).context(cannot_write(&path)));
        }
        outcomes.into_iter().filter_map(Result::err).collect()
    }
}

/// Waits for as long as the stream's reader makes progress, or the job is not overdue.
fn write_while_read(mut stream: File, text: String, is_overdue: &dyn Fn() -> bool) -> Result<()> {
    let (outcomes, progress) = channel();
    std::thread::Builder::new().spawn(move || {
        text.as_bytes().chunks(PIECE).try_for_each(|piece| outcomes.send(stream.write_all(piece)))
    })?;
    loop {
        match progress.recv_timeout(PATIENCE) {
            Ok(outcome) => outcome?,
            Err(RecvTimeoutError::Timeout) => ensure!(!is_overdue(), "nobody reads it"),
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
