//! Starting more ranks, and their way back to their parents.

use alloc::ffi::CString;

use super::require_one_process;
use crate::edge::files::{self, Descriptor, Mode};
use crate::edge::host::spawning::{self, Program, Refusal};
use crate::info::Info;
use crate::objects::comm::COMMS;
use crate::prelude::*;
use crate::report::describe::quoted;

/// One command of a call, as the root was given it.
struct Command {
    name: Text,
    /// The address of a list of strings that ends with null, or 0.
    arguments: usize,
    ranks: i32,
    info: InfoHandle,
}

fn text(bytes: &[u8]) -> Result<String> {
    let text =
        str::from_utf8(bytes).map_err(|_| error!(MPI_ERR_ARG, "{} is not UTF-8", quoted(bytes)));
    text.map(String::from)
}

fn joined(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if name.starts_with(b"/") || folder.is_empty() {
        name.into()
    } else {
        [folder, b"/", name].concat()
    }
}

fn open(path: &[u8]) -> Option<Descriptor> {
    let mode = Mode { read: true, write: false, create: false, exclusive: false };
    Descriptor::open(&CString::new(path).ok()?, mode).ok()
}

/// Reads a program as the rank reads any file, so the sandbox decides. Its own needs no reading.
fn read_program(name: &[u8], info: &Info) -> Result<Scratch> {
    let own = files::own_name();
    let last = |path: &'_ [u8]| path.strip_prefix(b"./").unwrap_or(path).to_vec();
    if last(name) == last(&own) {
        return Scratch::new(0);
    }
    let searched = if name.contains(&b'/') { Vec::new() } else { files::search_path() };
    let lists = [info.get("path"), info.get("wdir"), Some(b"."), Some(&searched)];
    let mut folders = lists.into_iter().flatten().flat_map(|list| list.split(|&byte| byte == b':'));
    let unreadable = || {
        error!(MPI_ERR_SPAWN, "cannot read the program {}", quoted(name)).help(
            "give argv[0], or a component in the working directory or in one given with --dir",
        )
    };
    let file = folders.find_map(|folder| open(&joined(folder, name))).ok_or_else(unreadable)?;
    let size = file.size().ok().and_then(|size| size.try_into().ok()).filter(|&size| size > 0);
    let bytes = Scratch::new(size.ok_or_else(unreadable)?)?;
    let mut rest = bytes.span();
    while !rest.is_empty() {
        let done =
            file.read(rest, (bytes.span().len() - rest.len()).into()).ok().filter(|&it| it > 0);
        let done = done.ok_or_else(unreadable)? as u32;
        rest = rest.slice(done, rest.len() - done);
    }
    Ok(bytes)
}

impl Command {
    /// With the bytes that it points to.
    fn program(&self) -> Result<(Program, Scratch)> {
        let (name, info) = (self.name.read()?, self.info.get()?);
        let ranks = non_negative(self.ranks, MPI_ERR_ARG)? as u32;
        let mut arguments = vec![text(&name)?];
        let list = Array::<usize>::new(self.arguments, &"argv");
        while self.arguments != 0
            && let address @ 1.. = list.view(arguments.len())?.at(arguments.len() - 1).get()
        {
            arguments.push(text(&Text::new(address, &"argv").read()?)?);
        }
        let here = files::working_directory().unwrap_or_default();
        let directory = info.get("wdir").map_or(here.clone(), |wdir| joined(&here, wdir));
        let exists = directory == here || files::is_directory(&directory);
        ensure!(exists, MPI_ERR_SPAWN, "cannot enter the folder {}", quoted(&directory));
        let (file, directory) = (read_program(&name, &info)?, text(&directory)?);
        let (address, length) = (file.span().offset(), file.span().len());
        Ok((Program { address, length, arguments, directory, ranks }, file))
    }
}

/// The root's part. Returns the first new rank.
fn start(commands: &[Command], greeting: &[u32]) -> Result<u32> {
    let programs = commands.iter().map(Command::program).collect::<Result<Vec<_>>>()?;
    let (programs, _files): (Vec<_>, Vec<_>) = programs.into_iter().unzip();
    ensure!(programs.iter().any(|it| it.ranks > 0), MPI_ERR_ARG, "the call asks for no ranks");
    progress::take_turn();
    spawning::spawn(&programs, greeting).map_err(|refusal| {
        let reason = match refusal {
            Refusal::TooManyRanks => "the job would have more ranks than its host allows",
            Refusal::NotAProgram => "the file is no component; build it with wasmpi",
            Refusal::TooOld => "the program is from a wasmpi that could not spawn; link it again",
            Refusal::NoRoom => "the program is too large for the rank's limit; raise --memory",
        };
        error!(MPI_ERR_SPAWN, "{reason}")
    })
}

/// Only the root looks at the `commands`.
fn spawn(
    commands: impl FnOnce() -> Result<Vec<Command>>,
    (root, comm): (i32, CommHandle),
    intercomm: Out<CommHandle>,
    errcodes: Array<i32>,
) -> Result {
    require_one_process()?;
    let comm = comm.intra()?;
    let root = comm.check_peer(root, MPI_ERR_ROOT)?;
    let channel = comm.announce(root as i32);
    let context = channel.new_context(0);
    let greeting = [context as u32, (context >> 32) as u32].into_iter().chain(comm.group.words());

    let (mut first, mut count) = (Ok(0), 0);
    if comm.rank == root {
        first = commands().and_then(|commands| {
            count =
                commands.iter().fold(0, |sum: u32, it| sum.saturating_add(it.ranks.max(0) as u32));
            start(&commands, &Vec::from_iter(greeting))
        });
    }
    let code = first.as_ref().map_or_else(Error::code, |_| MPI_SUCCESS);
    let mut words = [code as u32, *first.as_ref().unwrap_or(&0), count];
    progress::block_on(channel.broadcast(Span::of_mut(&mut words), root));
    let (code, count) = (words[0] as i32, words[2]);
    intercomm.set(CommHandle::NULL);
    if errcodes.address() != MPI_ERRCODES_IGNORE {
        let places = errcodes.view(count as usize)?;
        (0..places.len()).for_each(|index| places.at(index).set(code));
    }
    first?;
    ensure!(code == MPI_SUCCESS, code, "the root could not spawn the ranks");
    let children = Rc::new(Group::range(words[1], count));
    intercomm.set(comm.offspring(context, comm.group.clone(), Some(children)).publish()?);
    Ok(())
}

pub fn comm_spawn(
    command: Text,
    argv: usize,
    maxprocs: i32,
    info: InfoHandle,
    root: i32,
    comm: CommHandle,
    intercomm: Out<CommHandle>,
    errcodes: Array<i32>,
) -> Result {
    let command = Command { name: command, arguments: argv, ranks: maxprocs, info };
    spawn(|| Ok(vec![command]), (root, comm), intercomm, errcodes)
}

pub fn comm_spawn_multiple(
    count: i32,
    names: usize,
    argvs: usize,
    maxprocs: Array<i32>,
    infos: Array<InfoHandle>,
    root: i32,
    comm: CommHandle,
    intercomm: Out<CommHandle>,
    errcodes: Array<i32>,
) -> Result {
    let commands = || {
        let count = non_negative(count, MPI_ERR_ARG)? as usize;
        let names = Array::<usize>::new(names, &"array_of_commands").view(count)?;
        let argvs = (argvs != 0).then(|| Array::<usize>::new(argvs, &"array_of_argv").view(count));
        let (argvs, maxprocs, infos) =
            (argvs.transpose()?, maxprocs.view(count)?, infos.view(count)?);
        let command = |index| Command {
            name: Text::new(names.at(index).get(), &"array_of_commands"),
            arguments: argvs.map_or(0, |argvs| argvs.at(index).get()),
            ranks: maxprocs.at(index).get(),
            info: infos.at(index).get(),
        };
        Ok((0..count).map(command).collect())
    };
    spawn(commands, (root, comm), intercomm, errcodes)
}

fn parent_communicator() -> Result<Option<(CommHandle, u64)>> {
    let [low, high, ref parents @ ..] = spawning::greeting()[..] else { return Ok(None) };
    let (context, parents) = (u64::from(high) << 32 | u64::from(low), Group::from_words(parents));
    let own = Group::range(spawning::first_rank(), host::placement().size);
    let (target, session) = (Target::new(CommHandle::NULL), SessionHandle::NULL);
    let handle =
        Comm::new(context, Rc::new(own), Some(Rc::new(parents)), target, session).publish()?;
    naming::give(handle.0, b"MPI_COMM_PARENT".into());
    COMMS.exempt(handle);
    Ok(Some((handle, context)))
}

/// It is made at the first call, and is null once the program has freed it.
pub fn comm_get_parent(parent: Out<CommHandle>) -> Result {
    static PARENT: Global<Cell<Option<(CommHandle, u64)>>> = Global(Cell::new(None));
    if PARENT.get().is_none() {
        PARENT.set(parent_communicator()?);
    }
    let is_alive = |&(handle, context): &(CommHandle, u64)| {
        handle.find().is_some_and(|it| it.context == context)
    };
    parent.set(PARENT.get().filter(is_alive).map_or(CommHandle::NULL, |it| it.0));
    Ok(())
}
