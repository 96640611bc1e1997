//! The two targets that programs are compiled for, and how their pointers meet a 32-bit memory.
#![no_std]

/// What a program is compiled for. Either way it runs in a 32-bit memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// `-m64`: LP64, with musl and Linux's system calls. The linked module is narrowed.
    Wasm64,
    /// `-m32`: ILP32, with WASI's C library. Rust programs use it too.
    Wasm32,
}

/// The lowest pointer of a wasm64 program that names memory: pointer `p` is byte `p - BIAS`, modulo
/// 2³². Null, and anything this close to it, therefore lies past the memory's end, and traps in
/// every host with no test.
pub const BIAS: u32 = 256 << 20;

/// The custom section of a module whose code has moved since its line tables were written.
///
/// It lists pairs of offsets into the code section, the new one and the old one, each as its
/// distance in LEB128 from the pair before. From one pair to the next the two advance together,
/// but the old one stops short of the next pair's. Code after the last pair has no old offset.
pub const CODE_MAP_SECTION: &str = "wasmpi.code-map.1";

impl Target {
    pub const ALL: [Self; 2] = [Self::Wasm64, Self::Wasm32];

    /// The target of the guest code that is being compiled.
    #[cfg(target_family = "wasm")]
    pub const CURRENT: Self = if size_of::<usize>() == 8 { Self::Wasm64 } else { Self::Wasm32 };

    /// The architecture, as LLVM and Rust name it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Wasm64 => "wasm64",
            Self::Wasm32 => "wasm32",
        }
    }

    /// The compiler's option that chooses it.
    pub const fn flag(self) -> &'static str {
        match self {
            Self::Wasm64 => "-m64",
            Self::Wasm32 => "-m32",
        }
    }

    /// The size of a pointer, of `long` and of `MPI_Aint`.
    pub const fn pointer_bytes(self) -> u32 {
        match self {
            Self::Wasm64 => 8,
            Self::Wasm32 => 4,
        }
    }

    /// The pointer to the memory's first byte.
    pub const fn bias(self) -> u32 {
        match self {
            Self::Wasm64 => BIAS,
            Self::Wasm32 => 0,
        }
    }
}

/// The name of the function that traps when a thread has used up its stack.
pub const STACK_OVERFLOW: &str = "stack overflow";

/// A `call` as the linker writes it in a program with line tables. Reports search code for these bytes.
pub fn padded_call(function: u32) -> [u8; 6] {
    let part = |shift: u32| (function >> shift) as u8 | 0x80;
    [0x10, part(0), part(7), part(14), part(21), (function >> 28) as u8]
}
