//! The variables, events and categories that there are, and the calls that describe them.

use super::{failure, give, offer};
use crate::edge::host::tools::{self, Variable};
use crate::info::Info;
use crate::prelude::*;

type Number = Option<Out<i32>>;

pub(super) struct Entry<T> {
    name: &'static str,
    category: usize,
    description: &'static str,
    pub details: T,
}

const fn entry<T>(
    category: usize,
    name: &'static str,
    description: &'static str,
    details: T,
) -> Entry<T> {
    Entry { name, category, description, details }
}

const ALL: usize = 0;
const MESSAGES: usize = 1;
const CACHING: usize = 2;

/// The first has the others in it.
const CATEGORIES: [Entry<()>; 3] = [
    entry(usize::MAX, "wasmpi", "All of wasmpi", ()),
    entry(ALL, "messages", "Sending and matching", ()),
    entry(ALL, "caching", "Keyvals and attributes", ()),
];

/// Each is an `int`.
pub(super) struct Control {
    pub read: fn() -> i32,
    pub write: Option<fn(u32)>,
    is_switch: bool,
}

pub(super) const CONTROLS: [Entry<Control>; 3] = [
    entry(
        MESSAGES,
        "eager_limit",
        "The bytes up to which a standard send of this rank may complete before it is received",
        Control {
            read: || tools::eager_limit() as i32,
            write: Some(tools::set_eager_limit),
            is_switch: false,
        },
    ),
    entry(
        CACHING,
        "attribute_cache",
        "Whether a rank answers look-ups itself, unless --no-attribute-cache was given",
        Control {
            read: || host::placement().cache_attributes.into(),
            write: None,
            is_switch: true,
        },
    ),
    entry(
        ALL,
        "check",
        "Whether the job runs under --check",
        Control { read: || findings::checking().into(), write: None, is_switch: true },
    ),
];

const LEVEL: i32 = MPI_T_PVAR_CLASS_LEVEL;
const COUNTER: i32 = MPI_T_PVAR_CLASS_COUNTER;
const AGGREGATE: i32 = MPI_T_PVAR_CLASS_AGGREGATE;

/// Each is an `unsigned long long` of this class. A level is always running, and cannot be written.
pub(super) const PERFORMANCE: [Entry<(Variable, i32)>; 8] = [
    entry(
        MESSAGES,
        "posted_receives",
        "Receives that wait for a message",
        (Variable::PostedReceives, LEVEL),
    ),
    entry(
        MESSAGES,
        "unexpected_messages",
        "Messages that wait for a receive",
        (Variable::UnexpectedMessages, LEVEL),
    ),
    entry(
        MESSAGES,
        "messages_sent",
        "Messages sent, with those of collectives",
        (Variable::MessagesSent, COUNTER),
    ),
    entry(
        MESSAGES,
        "messages_received",
        "Messages received, with those of collectives",
        (Variable::MessagesReceived, COUNTER),
    ),
    entry(
        MESSAGES,
        "bytes_sent",
        "Bytes sent, put and accumulated",
        (Variable::BytesSent, AGGREGATE),
    ),
    entry(
        MESSAGES,
        "bytes_received",
        "Bytes received and fetched",
        (Variable::BytesReceived, AGGREGATE),
    ),
    entry(CACHING, "keyvals", "Keyvals that are alive", (Variable::Keyvals, LEVEL)),
    entry(CACHING, "attributes", "Attributes on all objects", (Variable::Attributes, LEVEL)),
];

/// An enumeration's handle is its index plus one.
const ENUMERATIONS: [(&str, &[&str]); 3] =
    [("switch", &["off", "on"]), ("envelope", &["source", "tag", "bytes"]), ("key", &["keyval"])];
const SWITCH: usize = 1;
const ENVELOPE: usize = 2;
const KEY: usize = 3;

/// In the order of the host's kinds, each with the enumeration that names its elements. All are `int`s.
pub(super) const EVENTS: [Entry<usize>; 5] = [
    entry(MESSAGES, "message_matched", "A message has met a receive of this rank", ENVELOPE),
    entry(CACHING, "keyval_created", "A keyval was created", KEY),
    entry(CACHING, "keyval_freed", "A keyval was freed", KEY),
    entry(CACHING, "attribute_set", "An attribute was set, or copied to a duplicate", KEY),
    entry(CACHING, "attribute_deleted", "An attribute was deleted, also to be replaced", KEY),
];

const SOURCES: [Entry<()>; 1] = [entry(ALL, "engine", "The clock of MPI_Wtime", ())];

pub(super) fn at<T>(entries: &[T], index: i32) -> Result<&T> {
    entries.get(index as usize).ok_or_else(|| failure(MPI_T_ERR_INVALID_INDEX))
}

pub(super) fn elements_of(event: usize) -> usize {
    ENUMERATIONS[EVENTS[event].details - 1].1.len()
}

fn index_of<T>(
    entries: &[Entry<T>],
    name: Text,
    fits: impl Fn(&T) -> bool,
    index: Number,
) -> Result {
    let name = name.read()?;
    let found = entries.iter().position(|it| it.name.as_bytes() == name && fits(&it.details));
    give(index, found.ok_or_else(|| failure(MPI_T_ERR_INVALID_NAME))? as i32)
}

/// Without room for a string, the program is told how much it needs.
fn offer_text((buffer, length): (Text, Number), text: &str) -> Result {
    let Some(length) = length else { return Ok(()) };
    let asks = buffer.is_null() || length.get() <= 0;
    length.set(
        if asks { text.len() as i32 } else { buffer.write(text.as_bytes(), length.get())? } + 1,
    );
    Ok(())
}

impl<T> Entry<T> {
    fn describe(&self, name: (Text, Number), description: (Text, Number)) -> Result {
        offer_text(name, self.name).and(offer_text(description, self.description))
    }
}

fn within<T>(entries: &[Entry<T>], category: i32) -> Result<Vec<i32>> {
    at(&CATEGORIES, category)?;
    Ok((0..).zip(entries).filter(|it| it.1.category == category as usize).map(|it| it.0).collect())
}

/// Defines the calls that count some entries and that list those of a category.
macro_rules! lists {
    ($($count:ident $($list:ident)?: $entries:ident;)*) => {$(
        pub fn $count(count: Number) -> Result {
            give(count, $entries.len() as i32)
        }

        $(pub fn $list(category: i32, room: i32, indices: Array<i32>) -> Result {
            let found = within(&$entries, category)?;
            indices.write(&found[..found.len().min(non_negative(room, MPI_ERR_ARG)? as usize)])
        })?
    )*};
}

lists! {
    t_cvar_get_num t_category_get_cvars: CONTROLS;
    t_pvar_get_num t_category_get_pvars: PERFORMANCE;
    t_event_get_num t_category_get_events: EVENTS;
    t_category_get_num t_category_get_categories: CATEGORIES;
    t_source_get_num: SOURCES;
}

fn enumeration(handle: usize) -> Result<(&'static str, &'static [&'static str])> {
    ENUMERATIONS
        .get(handle.wrapping_sub(1))
        .copied()
        .ok_or_else(|| failure(MPI_T_ERR_INVALID_HANDLE))
}

pub fn t_enum_get_info(handle: usize, count: Number, name: Text, length: Number) -> Result {
    let (own_name, items) = enumeration(handle)?;
    offer(count, items.len() as i32);
    offer_text((name, length), own_name)
}

pub fn t_enum_get_item(
    handle: usize,
    index: i32,
    value: Number,
    name: Text,
    length: Number,
) -> Result {
    let item = at(enumeration(handle)?.1, index)?;
    offer(value, index);
    offer_text((name, length), item)
}

pub fn t_cvar_get_index(name: Text, index: Number) -> Result {
    index_of(&CONTROLS, name, |_| true, index)
}

pub fn t_pvar_get_index(name: Text, class: i32, index: Number) -> Result {
    index_of(&PERFORMANCE, name, |details| details.1 == class, index)
}

pub fn t_event_get_index(name: Text, index: Number) -> Result {
    index_of(&EVENTS, name, |_| true, index)
}

pub fn t_category_get_index(name: Text, index: Number) -> Result {
    index_of(&CATEGORIES, name, |()| true, index)
}

pub fn t_cvar_get_info(
    index: i32,
    name: Text,
    name_length: Number,
    verbosity: Number,
    datatype: Option<Out<DatatypeHandle>>,
    enumeration: usize,
    description: Text,
    description_length: Number,
    bind: Number,
    scope: Number,
) -> Result {
    let entry = at(&CONTROLS, index)?;
    offer(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    offer(datatype, DatatypeHandle(MPI_INT));
    offer(Out::at(enumeration), if entry.details.is_switch { SWITCH } else { 0 });
    offer(bind, MPI_T_BIND_NO_OBJECT);
    offer(
        scope,
        if entry.details.write.is_some() { MPI_T_SCOPE_LOCAL } else { MPI_T_SCOPE_CONSTANT },
    );
    entry.describe((name, name_length), (description, description_length))
}

pub fn t_pvar_get_info(
    index: i32,
    name: Text,
    name_length: Number,
    verbosity: Number,
    class: Number,
    datatype: Option<Out<DatatypeHandle>>,
    enumeration: usize,
    description: Text,
    description_length: Number,
    bind: Number,
    is_read_only: Number,
    is_continuous: Number,
    is_atomic: Number,
) -> Result {
    let entry = at(&PERFORMANCE, index)?;
    let is_level = entry.details.1 == LEVEL;
    offer(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    offer(class, entry.details.1);
    offer(datatype, DatatypeHandle(MPI_UNSIGNED_LONG_LONG));
    offer(Out::at(enumeration), 0usize);
    offer(bind, MPI_T_BIND_NO_OBJECT);
    offer(is_read_only, is_level.into());
    offer(is_continuous, is_level.into());
    offer(is_atomic, (!is_level).into());
    entry.describe((name, name_length), (description, description_length))
}

fn offer_no_hints(info: Option<Out<InfoHandle>>) -> Result {
    info.map_or(Ok(()), |info| Info::new().publish().map(|handle| info.set(handle)))
}

pub fn t_event_get_info(
    index: i32,
    name: Text,
    name_length: Number,
    verbosity: Number,
    datatypes: Array<DatatypeHandle>,
    displacements: usize,
    elements: Number,
    enumeration: usize,
    info: Option<Out<InfoHandle>>,
    description: Text,
    description_length: Number,
    bind: Number,
) -> Result {
    let (entry, count) = (at(&EVENTS, index)?, elements_of(index as usize));
    let room = elements.map_or(0, |room| room.get().clamp(0, count as i32) as usize);
    if datatypes.address() != 0 {
        datatypes.write(&vec![DatatypeHandle(MPI_INT); room])?;
    }
    if displacements != 0 {
        let offsets = Vec::from_iter((0..room).map(|element| element * size_of::<i32>()));
        Array::new(displacements, &"displacements").write(&offsets)?;
    }
    offer(elements, count as i32);
    offer(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    offer(Out::at(enumeration), entry.details);
    offer(bind, MPI_T_BIND_NO_OBJECT);
    offer_no_hints(info).and(entry.describe((name, name_length), (description, description_length)))
}

pub fn t_source_get_info(
    index: i32,
    name: Text,
    name_length: Number,
    description: Text,
    description_length: Number,
    ordering: usize,
    ticks_per_second: Option<Out<i64>>,
    most_ticks: Option<Out<i64>>,
    info: Option<Out<InfoHandle>>,
) -> Result {
    let entry = at(&SOURCES, index)?;
    offer(Out::at(ordering), MPI_T_SOURCE_ORDERED);
    offer(ticks_per_second, 1_000_000_000);
    offer(most_ticks, i64::MAX);
    offer_no_hints(info).and(entry.describe((name, name_length), (description, description_length)))
}

pub fn t_source_get_timestamp(index: i32, timestamp: Option<Out<i64>>) -> Result {
    at(&SOURCES, index)?;
    give(timestamp, job::now() as i64)
}

pub fn t_category_get_info(
    index: i32,
    name: Text,
    name_length: Number,
    description: Text,
    description_length: Number,
    controls: Number,
    performance: Number,
    categories: Number,
) -> Result {
    offer(controls, within(&CONTROLS, index)?.len() as i32);
    offer(performance, within(&PERFORMANCE, index)?.len() as i32);
    offer(categories, within(&CATEGORIES, index)?.len() as i32);
    at(&CATEGORIES, index)?.describe((name, name_length), (description, description_length))
}

pub fn t_category_get_num_events(index: i32, count: Number) -> Result {
    give(count, within(&EVENTS, index)?.len() as i32)
}

/// They never change.
pub fn t_category_changed(update: Number) -> Result {
    give(update, 0)
}
