//! Clocks. Dates are in UTC.

use alloc::format;

use crate::abi::{Address, Descriptor, system};

const NANOSECONDS: u64 = 1_000_000_000;

#[unsafe(no_mangle)]
pub(super) extern "C" fn _FortranACpuTime() -> f64 {
    system::processor_nanoseconds() as f64 / NANOSECONDS as f64
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAEtime(
    parts: Option<Descriptor>,
    whole: Option<Descriptor>,
    _: Address,
    _: i32,
) {
    let seconds = _FortranACpuTime();
    for result in [parts, whole].into_iter().flatten() {
        result.read().scalars().zip([seconds, 0.0]).for_each(|(to, value)| to.set_real(value));
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranASystemClockCountRate(kind: i32) -> i64 {
    if kind >= 8 { NANOSECONDS as i64 } else { 1000 }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranASystemClockCountMax(kind: i32) -> i64 {
    i64::MAX >> (64 - 8 * kind.min(8))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranASystemClockCount(kind: i32) -> i64 {
    let tick = NANOSECONDS / _FortranASystemClockCountRate(kind) as u64;
    (system::monotonic_nanoseconds() / tick) as i64 & _FortranASystemClockCountMax(kind)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAtime() -> i64 {
    (system::nanoseconds_since_1970() / NANOSECONDS) as i64
}

#[unsafe(no_mangle)]
extern "C" fn _FortranASleep(seconds: i64) {
    system::sleep(seconds.clamp(0, u32::MAX.into()) as u32);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranADateAndTime(
    date: Address,
    date_length: u64,
    time: Address,
    time_length: u64,
    zone: Address,
    zone_length: u64,
    _: Address,
    _: i32,
    values: Option<Descriptor>,
) {
    let now = system::nanoseconds_since_1970();
    let [year, month, day, hour, minute, second] = system::calendar((now / NANOSECONDS) as i64);
    let millisecond = (now % NANOSECONDS / 1_000_000) as i32;
    let texts = [
        (date, date_length, format!("{year:04}{month:02}{day:02}")),
        (time, time_length, format!("{hour:02}{minute:02}{second:02}.{millisecond:03}")),
        (zone, zone_length, "+0000".into()),
    ];
    for (to, length, text) in texts.iter().filter(|it| !it.0.is_null()) {
        to.set_text(*length as usize, text.as_bytes());
    }
    if let Some(values) = Descriptor::given(values) {
        let fields = [year, month, day, 0, hour, minute, second, millisecond];
        values.scalars().zip(fields).for_each(|(to, field)| to.set_integer(field.into()));
    }
}
