//! `wasi:filesystem`, served by the kernel.
//!
//! The generated bindings name wasmtime's types for the resources. The table holds the kernel's
//! under the same indices. A path is only ever used as bytes; `memory/creator.rs` says why.

use std::sync::Arc;

use bytes::Bytes;
use wasmpi_engine::Rank;
use wasmpi_kernel::errno::{self, EILSEQ, Errno};
use wasmpi_kernel::fs::{Change, Kind, NewTime, Status, Timestamp};
use wasmpi_kernel::wasi::{Descriptor, Entries, Files, Opening};
use wasmtime::Result;
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, Datetime, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry,
    DirectoryEntryStream, ErrorCode, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{
    DynInputStream, DynOutputStream, FsError, FsResult, InputStream, OutputStream, Pollable,
    StreamError, StreamResult,
};

use crate::linux::ThisMachine;
use crate::rank::RankState;
use crate::running::Shared;

type Handle = Resource<types::Descriptor>;

const SECOND: i64 = 1_000_000_000;

fn code(error: Errno) -> ErrorCode {
    match error {
        errno::EXDEV => ErrorCode::CrossDevice,
        errno::EROFS => ErrorCode::ReadOnly,
        errno::EDQUOT => ErrorCode::Quota,
        _ => std::io::Error::from_raw_os_error(error.0.into()).into(),
    }
}

fn wasi<T>(result: errno::Result<T>) -> FsResult<T> {
    result.map_err(|error| code(error).into())
}

fn files<T>(shared: &Arc<Shared>, rank: Rank, call: impl FnOnce(Files) -> T) -> T {
    call(Files::new(&shared.surroundings.kernel, &shared.job, &ThisMachine(shared), rank))
}

fn descriptor_type(kind: Kind) -> DescriptorType {
    match kind {
        Kind::Unknown => DescriptorType::Unknown,
        Kind::Fifo => DescriptorType::Fifo,
        Kind::Character => DescriptorType::CharacterDevice,
        Kind::Directory => DescriptorType::Directory,
        Kind::Block => DescriptorType::BlockDevice,
        Kind::Regular => DescriptorType::RegularFile,
        Kind::Link => DescriptorType::SymbolicLink,
        Kind::Socket => DescriptorType::Socket,
    }
}

fn stat(status: Status) -> DescriptorStat {
    let time = |time: Timestamp| {
        (time >= 0).then_some(Datetime {
            seconds: (time / SECOND) as u64,
            nanoseconds: (time % SECOND) as u32,
        })
    };
    DescriptorStat {
        type_: descriptor_type(status.kind),
        link_count: status.links.into(),
        size: status.size,
        data_access_timestamp: time(status.accessed),
        data_modification_timestamp: time(status.modified),
        status_change_timestamp: time(status.changed),
    }
}

fn hash(status: Status) -> MetadataHashValue {
    MetadataHashValue { lower: status.identity(), upper: status.device }
}

fn times(accessed: NewTimestamp, modified: NewTimestamp) -> errno::Result<Change> {
    let time = |time| match time {
        NewTimestamp::NoChange => Ok(NewTime::Unchanged),
        NewTimestamp::Now => Ok(NewTime::Now),
        NewTimestamp::Timestamp(time) => NewTime::at(time.seconds, time.nanoseconds),
    };
    Ok(Change::Times { accessed: time(accessed)?, modified: time(modified)? })
}

fn follows(flags: PathFlags) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW)
}

impl RankState {
    fn descriptor(&self, handle: &Handle) -> FsResult<&Arc<Descriptor>> {
        Ok(self.table.get(&Resource::new_borrow(handle.rep()))?)
    }

    fn on<T>(
        &self,
        handle: &Handle,
        call: impl FnOnce(Files, &Descriptor) -> errno::Result<T>,
    ) -> FsResult<T> {
        let descriptor = self.descriptor(handle)?;
        wasi(files(&self.shared, self.rank, |files| call(files, descriptor)))
    }

    fn stream(&self, handle: &Handle, offset: Option<u64>) -> FsResult<Box<FileStream>> {
        let (shared, file) = (self.shared.clone(), self.descriptor(handle)?.clone());
        Ok(Box::new(FileStream { shared, rank: self.rank, file, offset }))
    }

    fn writing(
        &mut self,
        handle: &Handle,
        offset: Option<u64>,
    ) -> FsResult<Resource<DynOutputStream>> {
        wasi(self.descriptor(handle)?.require_writable())?;
        let stream: DynOutputStream = self.stream(handle, offset)?;
        Ok(self.table.push(stream)?)
    }
}

impl preopens::Host for RankState {
    fn get_directories(&mut self) -> Result<Vec<(Handle, String)>> {
        let preopens = self.shared.surroundings.preopens.iter().cloned();
        preopens
            .map(|(folder, name)| Ok((Resource::new_own(self.table.push(folder)?.rep()), name)))
            .collect()
    }
}

impl types::Host for RankState {
    fn convert_error_code(&mut self, error: FsError) -> Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> Result<Option<ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref().copied())
    }
}

impl types::HostDescriptor for RankState {
    fn read_via_stream(&mut self, file: Handle, offset: u64) -> FsResult<Resource<DynInputStream>> {
        wasi(self.descriptor(&file)?.require_readable())?;
        let stream: DynInputStream = self.stream(&file, Some(offset))?;
        Ok(self.table.push(stream)?)
    }

    fn write_via_stream(
        &mut self,
        file: Handle,
        offset: u64,
    ) -> FsResult<Resource<DynOutputStream>> {
        self.writing(&file, Some(offset))
    }

    fn append_via_stream(&mut self, file: Handle) -> FsResult<Resource<DynOutputStream>> {
        self.writing(&file, None)
    }

    async fn advise(&mut self, file: Handle, _: u64, _: u64, _: Advice) -> FsResult<()> {
        self.descriptor(&file).map(drop)
    }

    async fn sync_data(&mut self, file: Handle) -> FsResult<()> {
        wasi(self.descriptor(&file)?.sync())
    }

    async fn sync(&mut self, file: Handle) -> FsResult<()> {
        wasi(self.descriptor(&file)?.sync())
    }

    async fn get_flags(&mut self, file: Handle) -> FsResult<DescriptorFlags> {
        let file = self.descriptor(&file)?;
        let flags = [
            (file.is_readable(), DescriptorFlags::READ),
            (file.is_writable(), DescriptorFlags::WRITE),
            (file.is_directory(), DescriptorFlags::MUTATE_DIRECTORY),
        ];
        let set = flags.into_iter().filter(|(set, _)| *set);
        Ok(set.fold(DescriptorFlags::empty(), |all, (_, flag)| all | flag))
    }

    async fn get_type(&mut self, file: Handle) -> FsResult<DescriptorType> {
        Ok(descriptor_type(wasi(self.descriptor(&file)?.status())?.kind))
    }

    async fn set_size(&mut self, file: Handle, size: u64) -> FsResult<()> {
        self.on(&file, |files, file| files.set_size(file, size))
    }

    async fn set_times(
        &mut self,
        file: Handle,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        self.on(&file, |files, file| files.change(file, times(accessed, modified)?))
    }

    async fn read(&mut self, file: Handle, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let bytes = self.on(&file, |files, file| files.read(file, length, offset))?;
        let ended = bytes.is_empty();
        Ok((bytes, ended))
    }

    async fn write(&mut self, file: Handle, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.on(&file, |files, file| files.write(file, &bytes, Some(offset)))?;
        Ok(bytes.len() as u64)
    }

    async fn read_directory(
        &mut self,
        directory: Handle,
    ) -> FsResult<Resource<DirectoryEntryStream>> {
        let entries = self.on(&directory, |files, directory| files.read_directory(directory))?;
        Ok(Resource::new_own(self.table.push(entries)?.rep()))
    }

    async fn create_directory_at(&mut self, base: Handle, path: String) -> FsResult<()> {
        self.on(&base, |files, base| files.create_directory(base, path.as_bytes()))
    }

    async fn stat(&mut self, file: Handle) -> FsResult<DescriptorStat> {
        self.shared.surroundings.appends.finish(self.rank);
        wasi(self.descriptor(&file)?.status()).map(stat)
    }

    async fn stat_at(
        &mut self,
        base: Handle,
        flags: PathFlags,
        path: String,
    ) -> FsResult<DescriptorStat> {
        self.on(&base, |files, base| files.find(base, path.as_bytes(), follows(flags))?.status())
            .map(stat)
    }

    async fn set_times_at(
        &mut self,
        base: Handle,
        flags: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        self.on(&base, |files, base| {
            files.find(base, path.as_bytes(), follows(flags))?.change(times(accessed, modified)?)
        })
    }

    async fn link_at(
        &mut self,
        base: Handle,
        flags: PathFlags,
        path: String,
        new_base: Handle,
        new_path: String,
    ) -> FsResult<()> {
        let new = self.descriptor(&new_base)?;
        self.on(&base, |files, base| {
            files.link((base, path.as_bytes()), (new, new_path.as_bytes()), follows(flags))
        })
    }

    async fn open_at(
        &mut self,
        base: Handle,
        path_flags: PathFlags,
        path: String,
        open: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Handle> {
        let how = Opening {
            follow: follows(path_flags),
            create: open.contains(OpenFlags::CREATE),
            directory: open.contains(OpenFlags::DIRECTORY),
            exclusive: open.contains(OpenFlags::EXCLUSIVE),
            truncate: open.contains(OpenFlags::TRUNCATE),
            read: flags.contains(DescriptorFlags::READ),
            write: flags.contains(DescriptorFlags::WRITE),
            sync: flags.intersects(
                DescriptorFlags::FILE_INTEGRITY_SYNC | DescriptorFlags::DATA_INTEGRITY_SYNC,
            ),
        };
        let opened = self.on(&base, |files, base| files.open(base, path.as_bytes(), how))?;
        Ok(Resource::new_own(self.table.push(opened)?.rep()))
    }

    async fn readlink_at(&mut self, base: Handle, path: String) -> FsResult<String> {
        self.on(&base, |files, base| files.read_link(base, path.as_bytes()))
    }

    async fn remove_directory_at(&mut self, base: Handle, path: String) -> FsResult<()> {
        self.on(&base, |files, base| files.remove_directory(base, path.as_bytes()))
    }

    async fn rename_at(
        &mut self,
        base: Handle,
        path: String,
        new_base: Handle,
        new_path: String,
    ) -> FsResult<()> {
        let new = self.descriptor(&new_base)?;
        self.on(&base, |files, base| {
            files.rename((base, path.as_bytes()), (new, new_path.as_bytes()))
        })
    }

    async fn symlink_at(&mut self, base: Handle, target: String, path: String) -> FsResult<()> {
        self.on(&base, |files, base| files.symlink(base, target.as_bytes(), path.as_bytes()))
    }

    async fn unlink_file_at(&mut self, base: Handle, path: String) -> FsResult<()> {
        self.on(&base, |files, base| files.unlink(base, path.as_bytes()))
    }

    async fn is_same_object(&mut self, first: Handle, second: Handle) -> Result<bool> {
        let identity = |file| Some(self.descriptor(file).ok()?.status().ok()?.identity());
        Ok(identity(&first).is_some_and(|first| Some(first) == identity(&second)))
    }

    async fn metadata_hash(&mut self, file: Handle) -> FsResult<MetadataHashValue> {
        wasi(self.descriptor(&file)?.status()).map(hash)
    }

    async fn metadata_hash_at(
        &mut self,
        base: Handle,
        flags: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        self.on(&base, |files, base| files.find(base, path.as_bytes(), follows(flags))?.status())
            .map(hash)
    }

    fn drop(&mut self, file: Handle) -> Result<()> {
        self.table.delete(Resource::<Arc<Descriptor>>::new_own(file.rep()))?;
        Ok(())
    }
}

impl types::HostDirectoryEntryStream for RankState {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        let entries: &mut Entries = self.table.get_mut(&Resource::new_borrow(stream.rep()))?;
        let Some(entry) = entries.next() else { return Ok(None) };
        let name = wasi(String::from_utf8(entry.name).or(Err(EILSEQ)))?;
        Ok(Some(DirectoryEntry { type_: descriptor_type(entry.kind), name }))
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> Result<()> {
        self.table.delete(Resource::<Entries>::new_own(stream.rep()))?;
        Ok(())
    }
}

/// A file as a stream, which is always ready. It can be read again after its end, since the file
/// may grow.
struct FileStream {
    shared: Arc<Shared>,
    rank: Rank,
    file: Arc<Descriptor>,
    /// `None` appends.
    offset: Option<u64>,
}

impl FileStream {
    fn advance(&mut self, length: usize) {
        self.offset = self.offset.map(|offset| offset + length as u64);
    }
}

fn failed(error: Errno) -> StreamError {
    StreamError::LastOperationFailed(code(error).into())
}

#[wasmtime_wasi::async_trait]
impl Pollable for FileStream {
    async fn ready(&mut self) {}
}

#[wasmtime_wasi::async_trait]
impl InputStream for FileStream {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let read = |files: Files| files.read(&self.file, size as u64, self.offset.unwrap_or(0));
        let bytes = files(&self.shared, self.rank, read).map_err(failed)?;
        self.advance(bytes.len());
        if bytes.is_empty() && size > 0 { Err(StreamError::Closed) } else { Ok(bytes.into()) }
    }

    async fn blocking_read(&mut self, size: usize) -> StreamResult<Bytes> {
        InputStream::read(self, size)
    }
}

impl OutputStream for FileStream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let write =
            || files(&self.shared, self.rank, |files| files.write(&self.file, &bytes, self.offset));
        let written = match self.offset {
            Some(_) => write(),
            None => self.shared.surroundings.appends.piece(self.rank, bytes.len(), write),
        };
        written
            .inspect_err(|_| self.shared.surroundings.appends.finish(self.rank))
            .map_err(failed)?;
        self.advance(bytes.len());
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(1 << 20)
    }
}
