//! Info objects (MPI 5.0, chapter 10).

use crate::prelude::*;
use crate::report::describe::quoted;

/// Keys with their values, in the order in which they were first set.
#[derive(Clone, Default)]
pub struct Info(Vec<(Vec<u8>, Vec<u8>)>);

/// The hint that says from where the memory of buffers may come.
pub(crate) const MEMORY_KINDS: (&str, &str) = ("mpi_memory_alloc_kinds", "mpi,system");

static INFOS: Table<InfoHandle, Info> = Table::new();

impl Info {
    pub const fn new() -> Info {
        Info(Vec::new())
    }

    pub fn of(entries: &[(&str, &str)]) -> Info {
        Info(entries.iter().map(|&(key, value)| (key.into(), value.into())).collect())
    }

    fn position(&self, key: &[u8]) -> Option<usize> {
        self.0.iter().position(|entry| entry.0 == key)
    }

    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<&[u8]> {
        self.position(key.as_ref()).map(|index| &self.0[index].1[..])
    }

    pub fn set(&mut self, key: impl Into<Vec<u8>>, value: impl Into<Vec<u8>>) {
        let (key, value) = (key.into(), value.into());
        match self.position(&key) {
            Some(index) => self.0[index].1 = value,
            None => self.0.push((key, value)),
        }
    }

    /// Copies those of the `keys` that `given` has.
    pub fn adopt(&mut self, given: &Info, keys: impl Iterator<Item = &'static str>) {
        keys.filter_map(|key| Some((key, given.get(key)?)))
            .for_each(|(key, value)| self.set(key, value));
    }

    /// The alignment that the hints ask of memory which MPI allocates, or 1.
    pub fn alignment(&self) -> usize {
        let hint = self.get("mpi_minimum_memory_alignment");
        let number = hint.and_then(|hint| str::from_utf8(hint).ok()?.parse().ok());
        number.filter(|number: &u32| number.is_power_of_two()).unwrap_or(1) as usize
    }

    pub fn entries(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.0.iter().map(|(key, value)| (&key[..], &value[..]))
    }

    /// Gives the program a handle.
    pub fn publish(self) -> Result<InfoHandle> {
        INFOS.insert(self)
    }

    /// What is known about how the job was started.
    fn of_environment() -> Info {
        let size = host::placement().size.to_string();
        Info::of(&[
            ("maxprocs", &size),
            ("arch", wasmpi_target::Target::CURRENT.name()),
            ("mpi_initial_errhandler", "mpi_errors_are_fatal"),
        ])
    }
}

impl InfoHandle {
    /// A copy of the hints that a call was given. `MPI_INFO_NULL` gives none.
    pub fn get(self) -> Result<Info> {
        if self == InfoHandle::NULL { Ok(Info::new()) } else { self.look(Info::clone) }
    }

    /// Checks hints that the call has no use for.
    pub fn check(self) -> Result {
        if matches!(self.0, MPI_INFO_NULL | MPI_INFO_ENV) {
            Ok(())
        } else {
            INFOS.update(self, |_| ())
        }
    }

    fn look<T>(self, look: impl FnOnce(&Info) -> T) -> Result<T> {
        if self.0 == MPI_INFO_ENV {
            Ok(look(&Info::of_environment()))
        } else {
            INFOS.update(self, |info| look(info))
        }
    }

    fn value_of(self, key: Text) -> Result<Option<Vec<u8>>> {
        self.look(|_| ())?;
        let key = read_key(key)?;
        self.look(|info| info.get(key).map(Vec::from))
    }
}

fn read_key(key: Text) -> Result<Vec<u8>> {
    let key = key.read().map_err(|error| error.with_code(MPI_ERR_INFO_KEY))?;
    let (length, longest) = (key.len(), MPI_MAX_INFO_KEY as usize - 1);
    let fits = (1..=longest).contains(&length);
    ensure!(fits, MPI_ERR_INFO_KEY, "key has {length} characters, but must have 1 to {longest}");
    Ok(key)
}

pub fn info_create(info: Out<InfoHandle>) -> Result {
    info.set(Info::new().publish()?);
    Ok(())
}

pub fn info_create_env(argc: i32, argv: usize, info: Out<InfoHandle>) -> Result {
    let mut environment = Info::of_environment();
    if argc > 0 && argv != 0 {
        let words = Array::<usize>::new(argv, &"argv").view(argc as usize)?;
        let words: Vec<_> =
            words.iter().map(|word| Text::new(word, &"argv").read()).collect::<Result<_>>()?;
        for (key, mut value) in [("command", words[0].clone()), ("argv", words[1..].join(&b' '))] {
            value.truncate(MPI_MAX_INFO_VAL as usize - 1);
            if !value.is_empty() {
                environment.set(key, value);
            }
        }
    }
    info.set(environment.publish()?);
    Ok(())
}

pub fn info_dup(info: InfoHandle, newinfo: Out<InfoHandle>) -> Result {
    newinfo.set(info.look(Info::clone)?.publish()?);
    Ok(())
}

pub fn info_free(info: Out<InfoHandle>) -> Result {
    INFOS.remove(info.get())?;
    info.set(InfoHandle::NULL);
    Ok(())
}

pub fn info_set(info: InfoHandle, key: Text, value: Text) -> Result {
    INFOS.update(info, |_| ())?;
    let key = read_key(key)?;
    let value = value.read().map_err(|error| error.with_code(MPI_ERR_INFO_VALUE))?;
    let (length, longest) = (value.len(), MPI_MAX_INFO_VAL as usize - 1);
    ensure!(
        length <= longest,
        MPI_ERR_INFO_VALUE,
        "value has {length} characters, but the limit is {longest}"
    );
    INFOS.update(info, |info| info.set(key, value))
}

pub fn info_delete(info: InfoHandle, key: Text) -> Result {
    INFOS.update(info, |_| ())?;
    let key = read_key(key)?;
    let removed =
        INFOS.update(info, |info| info.position(&key).map(|index| info.0.remove(index)))?;
    ensure!(removed.is_some(), MPI_ERR_INFO_NOKEY, "info has no key {}", quoted(&key));
    Ok(())
}

pub fn info_get_string(
    info: InfoHandle,
    key: Text,
    buflen: Out<i32>,
    value: Text,
    flag: Out<bool>,
) -> Result {
    let found = info.value_of(key)?;
    flag.set(found.is_some());
    found.map_or(Ok(()), |found| value.write_sized(&found, buflen))
}

pub fn info_get(
    info: InfoHandle,
    key: Text,
    valuelen: i32,
    value: Text,
    flag: Out<bool>,
) -> Result {
    let found = info.value_of(key)?;
    non_negative(valuelen, MPI_ERR_ARG)?;
    flag.set(found.is_some());
    found.map_or(Ok(()), |found| value.write(&found, valuelen.saturating_add(1)).map(drop))
}

pub fn info_get_valuelen(
    info: InfoHandle,
    key: Text,
    valuelen: Out<i32>,
    flag: Out<bool>,
) -> Result {
    let found = info.value_of(key)?;
    flag.set(found.is_some());
    if let Some(found) = found {
        valuelen.set(found.len() as i32);
    }
    Ok(())
}

pub fn info_get_nkeys(info: InfoHandle, nkeys: Out<i32>) -> Result {
    nkeys.set(info.look(|info| info.0.len() as i32)?);
    Ok(())
}

pub fn info_get_nthkey(info: InfoHandle, n: i32, key: Text) -> Result {
    let (found, keys) =
        info.look(|info| (info.0.get(n as usize).map(|entry| entry.0.clone()), info.0.len()))?;
    let found = found.ok_or_else(|| error!(MPI_ERR_ARG, "n is {n}, but info has {keys} keys"))?;
    key.write(&found, MPI_MAX_INFO_KEY).map(drop)
}
