//! RANDOM_NUMBER and its seed, and the RAND extension. A program that sets no seed gets the same
//! numbers in every run and on every rank.

use fastrand::Rng;

use crate::abi::{Address, Descriptor, Global, Scalar, system};

/// How many default integers the seed has.
const SEED_SIZE: i64 = 2;
const DEFAULT_SEED: u64 = 0x5eed;

static STATE: Global<u64> = Global::new(DEFAULT_SEED);

fn draw<T>(take: impl FnOnce(&mut Rng) -> T) -> T {
    let mut state = STATE.get();
    let mut generator = Rng::with_seed(*state);
    let value = take(&mut generator);
    *state = generator.get_seed();
    value
}

/// A number in [0, 1) that a real with `digits` bits holds exactly.
fn uniform(generator: &mut Rng, digits: u32) -> f64 {
    (generator.u64(..) >> (u64::BITS - digits)) as f64 / (1u64 << digits) as f64
}

#[unsafe(no_mangle)]
extern "C" fn _FortranARandomNumber(harvest: Descriptor, _: Address, _: i32) {
    let harvest = harvest.read();
    let digits =
        if harvest.element.size == 4 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
    draw(|generator| harvest.scalars().for_each(|it| it.set_real(uniform(generator, digits))));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranARandomSeedDefaultPut() {
    *STATE.get() = system::entropy();
}

#[unsafe(no_mangle)]
extern "C" fn _FortranARandomInit(repeatable: bool, _image_distinct: bool) {
    *STATE.get() = if repeatable { DEFAULT_SEED } else { system::entropy() };
}

/// Programs written for a longer seed may vary any element of it, so all elements count.
fn put(seed: impl Iterator<Item = Scalar>) {
    let mut state = 0;
    for (index, word) in seed.map(|it| u64::from(it.integer() as u32)).enumerate() {
        state = if index < SEED_SIZE as usize {
            state | word << (32 * index)
        } else if word == 0 {
            state
        } else {
            Rng::with_seed(state ^ word).u64(..)
        };
    }
    *STATE.get() = state;
}

#[unsafe(no_mangle)]
extern "C" fn _FortranARandomSeed(
    size: Option<Descriptor>,
    new: Option<Descriptor>,
    current: Option<Descriptor>,
    _: Address,
    _: i32,
) {
    if let Some(size) = Descriptor::given(size) {
        size.first().set_integer(SEED_SIZE);
    } else if let Some(seed) = Descriptor::given(new) {
        put(seed.scalars());
    } else if let Some(seed) = Descriptor::given(current) {
        let mut state = *STATE.get();
        for word in seed.scalars() {
            word.set_integer((state as i32).into());
            state >>= 32;
        }
    } else {
        _FortranARandomSeedDefaultPut();
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranARandomSeedSize(size: Option<Descriptor>, file: Address, line: i32) {
    _FortranARandomSeed(size, None, None, file, line);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranARandomSeedPut(seed: Option<Descriptor>, file: Address, line: i32) {
    _FortranARandomSeed(None, seed, None, file, line);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranARandomSeedGet(seed: Option<Descriptor>, file: Address, line: i32) {
    _FortranARandomSeed(None, None, seed, file, line);
}

// RAND, IRAND and SRAND are Park and Miller's minimal standard generator, as in gfortran.

const MODULUS: u64 = i32::MAX as u64;

static MINIMAL_STATE: Global<u64> = Global::new(1);

#[unsafe(no_mangle)]
extern "C" fn _FortranASrand(seed: &i32) {
    *MINIMAL_STATE.get() = if *seed == 0 { 123459876 } else { *seed as u32 as u64 };
}

/// A `flag` of 1 starts again, and any other but 0 is a new seed.
#[unsafe(no_mangle)]
extern "C" fn _FortranAIrand(flag: Option<&i32>) -> i32 {
    match flag {
        None | Some(0) => {}
        Some(1) => _FortranASrand(&0),
        Some(seed) => _FortranASrand(seed),
    }
    let mut state = MINIMAL_STATE.get();
    *state = *state * 16807 % MODULUS;
    *state as i32
}

#[unsafe(no_mangle)]
extern "C" fn _FortranARand(flag: Option<&i32>, _: Address, _: i32) -> f32 {
    ((_FortranAIrand(flag) - 1) >> 8) as f32 / (1 << 23) as f32
}
