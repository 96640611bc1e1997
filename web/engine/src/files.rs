//! `wasi:filesystem`, in the shapes that jco gives it. What a method throws is an `error-code`.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use wasmpi_engine::Rank;
use wasmpi_kernel::errno::{self, *};
use wasmpi_kernel::fs::{Change, Kind, NewTime, Status, Timestamp};
use wasmpi_kernel::wasi::{self, Files, Opening, WORKING_DIRECTORY_VARIABLE};

use crate::Engine;
use crate::lifted::{dispatch, lower};
use crate::linux::WORKING_DIRECTORY;

type Result<T> = std::result::Result<T, JsValue>;

const SECOND: i64 = 1_000_000_000;

fn coded<T>(result: errno::Result<T>) -> Result<T> {
    result.map_err(|error| {
        JsValue::from(match error {
            EPERM => "not-permitted",
            ENOENT => "no-entry",
            EBADF => "bad-descriptor",
            ENOMEM => "insufficient-memory",
            EACCES => "access",
            EBUSY => "busy",
            EEXIST => "exist",
            EXDEV => "cross-device",
            ENOTDIR => "not-directory",
            EISDIR => "is-directory",
            EINVAL => "invalid",
            EFBIG => "file-too-large",
            ENOSPC => "insufficient-space",
            ENAMETOOLONG => "name-too-long",
            ENOTEMPTY => "not-empty",
            ELOOP => "loop",
            EOVERFLOW => "overflow",
            EILSEQ => "illegal-byte-sequence",
            EOPNOTSUPP => "unsupported",
            _ => "io",
        })
    })
}

/// Nothing else can be in memory.
fn descriptor_type(kind: Kind) -> &'static str {
    match kind {
        Kind::Character => "character-device",
        Kind::Directory => "directory",
        Kind::Regular => "regular-file",
        Kind::Link => "symbolic-link",
        _ => "unknown",
    }
}

#[derive(Serialize, Deserialize)]
struct Datetime {
    seconds: u64,
    nanoseconds: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", tag = "tag", content = "val")]
enum NewTimestamp {
    NoChange,
    Now,
    Timestamp(Datetime),
}

fn times(accessed: NewTimestamp, modified: NewTimestamp) -> Result<Change> {
    let time = |time| match time {
        NewTimestamp::NoChange => Ok(NewTime::Unchanged),
        NewTimestamp::Now => Ok(NewTime::Now),
        NewTimestamp::Timestamp(time) => coded(NewTime::at(time.seconds, time.nanoseconds)),
    };
    Ok(Change::Times { accessed: time(accessed)?, modified: time(modified)? })
}

/// Any of `path-flags`, `open-flags` and `descriptor-flags`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Flags {
    symlink_follow: bool,
    create: bool,
    directory: bool,
    exclusive: bool,
    truncate: bool,
    read: bool,
    write: bool,
    mutate_directory: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stat {
    r#type: &'static str,
    link_count: u64,
    size: u64,
    data_access_timestamp: Datetime,
    data_modification_timestamp: Datetime,
    status_change_timestamp: Datetime,
}

fn stat(status: Status) -> Stat {
    let time = |time: Timestamp| Datetime {
        seconds: (time / SECOND) as u64,
        nanoseconds: (time % SECOND) as u32,
    };
    Stat {
        r#type: descriptor_type(status.kind),
        link_count: status.links.into(),
        size: status.size,
        data_access_timestamp: time(status.accessed),
        data_modification_timestamp: time(status.modified),
        status_change_timestamp: time(status.changed),
    }
}

#[derive(Serialize)]
struct Hash {
    lower: u64,
    upper: u64,
}

fn hash(status: Status) -> Hash {
    Hash { lower: status.identity(), upper: status.device }
}

#[derive(Serialize)]
struct DirectoryEntry {
    r#type: &'static str,
    name: String,
}

#[wasm_bindgen]
pub struct OpenFile(Arc<wasi::Descriptor>);

#[wasm_bindgen]
impl OpenFile {
    /// The same file for a stream, which may outlive its descriptor.
    pub fn share(&self, writing: bool) -> Result<OpenFile> {
        coded(if writing { self.0.require_writable() } else { self.0.require_readable() })?;
        Ok(Self(self.0.clone()))
    }
}

#[wasm_bindgen]
pub struct Listing(wasi::Entries);

#[wasm_bindgen]
impl Listing {
    #[wasm_bindgen(js_name = nextEntry)]
    pub fn next_entry(&mut self) -> Result<JsValue> {
        lower(self.0.next().map(|entry| DirectoryEntry {
            r#type: descriptor_type(entry.kind),
            name: String::from_utf8_lossy(&entry.name).into_owned(),
        }))
    }
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(js_name = workingDirectoryVariable)]
    pub fn working_directory_variable() -> String {
        WORKING_DIRECTORY_VARIABLE.into()
    }

    #[wasm_bindgen(js_name = preopenNames)]
    pub fn preopen_names() -> Vec<String> {
        ["/", WORKING_DIRECTORY, "/tmp", "/dev"].map(String::from).into()
    }

    /// The root is the working directory too, which released programs may count on.
    pub fn preopen(&self, name: &str) -> Result<OpenFile> {
        let path = if name == "/" { WORKING_DIRECTORY } else { name };
        coded(wasi::Descriptor::preopen(&self.linux.kernel, path.as_bytes())).map(OpenFile)
    }

    #[wasm_bindgen(js_name = openAt)]
    pub fn open_at(
        &self,
        rank: Rank,
        base: &OpenFile,
        path: &str,
        flags: JsValue,
    ) -> Result<OpenFile> {
        let Flags {
            symlink_follow: follow,
            create,
            directory,
            exclusive,
            truncate,
            read,
            write,
            ..
        } = serde_wasm_bindgen::from_value(flags)?;
        let how =
            Opening { follow, create, directory, exclusive, truncate, read, write, sync: false };
        coded(self.files(rank).open(&base.0, path.as_bytes(), how)).map(OpenFile)
    }

    #[wasm_bindgen(js_name = readFile)]
    pub fn read_file(
        &self,
        rank: Rank,
        file: &OpenFile,
        length: u64,
        offset: u64,
    ) -> Result<Vec<u8>> {
        coded(self.files(rank).read(&file.0, length, offset))
    }

    /// Without an offset it appends.
    #[wasm_bindgen(js_name = writeFile)]
    pub fn write_file(
        &self,
        rank: Rank,
        file: &OpenFile,
        bytes: &[u8],
        offset: Option<u64>,
    ) -> Result<()> {
        coded(self.files(rank).write(&file.0, bytes, offset))
    }

    #[wasm_bindgen(js_name = readDirectory)]
    pub fn read_directory(&self, rank: Rank, directory: &OpenFile) -> Result<Listing> {
        coded(self.files(rank).read_directory(&directory.0)).map(Listing)
    }

    /// The methods that pass only plain values, apart from a second descriptor, `other`.
    pub fn descriptor(
        &self,
        rank: Rank,
        own: &OpenFile,
        other: &OpenFile,
        name: &str,
        arguments: JsValue,
    ) -> Result<JsValue> {
        let (files, own, other) = (self.files(rank), &*own.0, &*other.0);
        let find = |flags: Flags, path: &str| {
            coded(files.find(own, path.as_bytes(), flags.symlink_follow))
        };
        dispatch!(name, arguments,
            "advise"() => (),
            "sync"() => coded(own.sync())?,
            "syncData"() => coded(own.sync())?,
            "getFlags"() => Flags {
                read: own.is_readable(),
                write: own.is_writable(),
                mutate_directory: own.is_directory(),
                ..Flags::default()
            },
            "getType"() => descriptor_type(coded(own.status())?.kind),
            "setSize"(size: u64) => coded(files.set_size(own, size))?,
            "setTimes"(accessed: NewTimestamp, modified: NewTimestamp) =>
                coded(files.change(own, times(accessed, modified)?))?,
            "createDirectoryAt"(path: String) => coded(files.create_directory(own, path.as_bytes()))?,
            "stat"() => stat(coded(own.status())?),
            "statAt"(flags: Flags, path: String) => stat(coded(find(flags, &path)?.status())?),
            "setTimesAt"(flags: Flags, path: String, accessed: NewTimestamp, modified: NewTimestamp) =>
                coded(find(flags, &path)?.change(times(accessed, modified)?))?,
            "linkAt"(flags: Flags, old: String, new: String) =>
                coded(files.link((own, old.as_bytes()), (other, new.as_bytes()), flags.symlink_follow))?,
            "readlinkAt"(path: String) => coded(files.read_link(own, path.as_bytes()))?,
            "removeDirectoryAt"(path: String) => coded(files.remove_directory(own, path.as_bytes()))?,
            "renameAt"(old: String, new: String) => coded(files.rename((own, old.as_bytes()), (other, new.as_bytes())))?,
            "symlinkAt"(target: String, path: String) => coded(files.symlink(own, target.as_bytes(), path.as_bytes()))?,
            "unlinkFileAt"(path: String) => coded(files.unlink(own, path.as_bytes()))?,
            "isSameObject"() => coded(own.status())?.identity() == coded(other.status())?.identity(),
            "metadataHash"() => hash(coded(own.status())?),
            "metadataHashAt"(flags: Flags, path: String) => hash(coded(find(flags, &path)?.status())?),
        )
    }
}

impl Engine {
    fn files(&self, rank: Rank) -> Files<'_> {
        Files::new(&self.linux.kernel, &self.job, self, rank)
    }
}
