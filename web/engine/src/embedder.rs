//! What the engine asks of JavaScript: the ranks' memories, clocks, stack traces and an outlet.

use std::sync::Arc;

use wasm_bindgen::prelude::*;
use wasmpi_engine::console::{Sink, Stream};
use wasmpi_engine::{Host, Options, Place, Rank};

#[wasm_bindgen(typescript_custom_section)]
const EMBEDDER: &str = "
export interface Embedder {
  memorySize(rank: number): number;
  read(rank: number, address: number, into: Uint8Array): void;
  write(rank: number, address: number, bytes: Uint8Array): void;
  copy(fromRank: number, from: number, toRank: number, to: number, length: number): void;
  /** Stores six 32-bit words at an aligned address. */
  store(rank: number, address: number, ...words: [number, number, number, number, number, number]): void;
  /** Nanoseconds since the job began. */
  clock(): number;
  /** The code offsets of the running rank's innermost frames. */
  stack(): Uint32Array;
  /** The engine has notices, or the job has begun to end. */
  attend(): void;
  output(rank: number, toStderr: boolean, bytes: Uint8Array): void;
  /** Whether a rank may print this many more bytes. */
  admit(length: number): boolean;
  /** Milliseconds since 1970. */
  date(): number;
  /** The least step of the clock, in nanoseconds. */
  resolution(): number;
  entropy(into: Uint8Array): void;
  /** One file of the working directory, in answer to `listFiles`. */
  file(path: Uint8Array, bytes: Uint8Array): void;
}";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Embedder")]
    #[derive(Clone)]
    pub type Embedder;

    #[wasm_bindgen(method, js_name = memorySize)]
    fn size_of(this: &Embedder, rank: Rank) -> f64;

    #[wasm_bindgen(method, js_name = read)]
    fn read_from(this: &Embedder, rank: Rank, address: u32, into: &mut [u8]);

    #[wasm_bindgen(method, js_name = write)]
    fn write_to(this: &Embedder, rank: Rank, address: u32, bytes: &[u8]);

    #[wasm_bindgen(method, js_name = copy)]
    fn copy_between(
        this: &Embedder,
        from_rank: Rank,
        from: u32,
        to_rank: Rank,
        to: u32,
        length: u32,
    );

    #[wasm_bindgen(method)]
    fn store(
        this: &Embedder,
        rank: Rank,
        address: u32,
        a: i32,
        b: i32,
        c: i32,
        d: i32,
        e: i32,
        f: i32,
    );

    #[wasm_bindgen(method, js_name = clock)]
    fn nanoseconds(this: &Embedder) -> f64;

    #[wasm_bindgen(method)]
    pub fn stack(this: &Embedder) -> Vec<u32>;

    #[wasm_bindgen(method, js_name = attend)]
    fn ask_for_attention(this: &Embedder);

    #[wasm_bindgen(method)]
    fn output(this: &Embedder, rank: Rank, to_stderr: bool, bytes: &[u8]);

    #[wasm_bindgen(method)]
    pub fn admit(this: &Embedder, length: usize) -> bool;

    #[wasm_bindgen(method)]
    pub fn date(this: &Embedder) -> f64;

    #[wasm_bindgen(method)]
    pub fn resolution(this: &Embedder) -> u32;

    #[wasm_bindgen(method)]
    pub fn entropy(this: &Embedder, into: &mut [u8]);

    #[wasm_bindgen(method)]
    pub fn file(this: &Embedder, path: &[u8], bytes: &[u8]);
}

impl Host for Embedder {
    fn memory_size(&self, rank: Rank) -> u64 {
        self.size_of(rank) as u64
    }

    fn read(&self, from: Place, into: &mut [u8]) {
        if !into.is_empty() {
            self.read_from(from.rank, from.address, into);
        }
    }

    fn write(&self, to: Place, bytes: &[u8]) {
        // Every message's completion has this size, and numbers cross more quickly than a view does.
        if let ([a, b, c, d, e, f], [], 0) =
            (bytes.as_chunks().0, bytes.as_chunks::<4>().1, to.address % 4)
        {
            let [a, b, c, d, e, f] = [a, b, c, d, e, f].map(|word| i32::from_le_bytes(*word));
            self.store(to.rank, to.address, a, b, c, d, e, f);
        } else if !bytes.is_empty() {
            self.write_to(to.rank, to.address, bytes);
        }
    }

    fn copy(&self, from: Place, to: Place, length: u32) {
        if length > 0 {
            self.copy_between(from.rank, from.address, to.rank, to.address, length);
        }
    }

    fn clock(&self) -> u64 {
        self.nanoseconds() as u64
    }

    fn prepare(&self, file: Vec<u8>, job: &Options) -> Option<Arc<[u8]>> {
        let component = wasmpi_executable::component(file).ok();
        let component = component.filter(|it| wasmparser::Parser::is_component(it))?;
        Some(match wasmpi_scaling::Variant::of(&component, job) {
            Some(variant) => variant.make(&component).ok()?.into(),
            None => component.into(),
        })
    }

    fn attend(&self) {
        self.ask_for_attention();
    }
}

impl Sink for Embedder {
    fn write(&mut self, rank: Rank, stream: Stream, bytes: &[u8]) {
        self.output(rank, stream == Stream::Stderr, bytes);
    }
}
