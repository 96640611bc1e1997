//! Ports, by which the ranks of one job connect, and the names under which they publish them.

use super::require_one_process;
use crate::communicator::bridge;
use crate::edge::host::names;
use crate::objects::comm::Purpose;
use crate::prelude::*;
use crate::progress::Link;
use crate::report::describe::quoted;

/// A port's name is this, its rank in the job, a colon and a number.
const PORT: &str = "wasmpi-port:";
/// The host has one table for open ports and for services. This begins the name of a service there.
const SERVICE: &str = "service:";

fn read(text: Text) -> Result<String> {
    require_one_process()?;
    progress::take_turn();
    Ok(String::from_utf8_lossy(&text.read()?).into())
}

/// The way to an open port's rank, on which its requests go.
fn link_to(port: &str) -> Result<Link> {
    let owner = port.strip_prefix(PORT).and_then(|rest| rest.split(':').next()?.parse().ok());
    let Some(peer) = owner.filter(|_| !names::look_up(port).is_empty()) else {
        return Err(error!(MPI_ERR_PORT, "{} is no open port of this job", quoted(port.as_bytes()))
            .help("a port connects the ranks of one job: start both programs with `-n 1 server : -n 1 client`"));
    };
    let context = Purpose::Port.context(0, port.bytes().map(u32::from)) | 1;
    Ok(Link { context, peer, label: host::placement().rank, tag: 0 })
}

pub fn open_port(info: InfoHandle, port_name: Text) -> Result {
    static OPENED: Global<Cell<u64>> = Global(Cell::new(0));
    require_one_process()?;
    info.check()?;
    let port = format!("{PORT}{}:{}", host::placement().rank, OPENED.replace(OPENED.get() + 1));
    port_name.write(port.as_bytes(), MPI_MAX_PORT_NAME)?;
    ensure!(names::publish(&port, ""), MPI_ERR_NO_MEM, "the host has no room for another port");
    Ok(())
}

pub fn close_port(port_name: Text) -> Result {
    let port = read(port_name)?;
    link_to(&port)?;
    names::unpublish(&port, "");
    Ok(())
}

fn join(
    (comm, root): (CommHandle, i32),
    newcomm: Out<CommHandle>,
    find_link: impl FnOnce() -> Result<Link>,
) -> Result {
    let comm = comm.intra()?;
    comm.check_peer(root, MPI_ERR_ROOT)?;
    newcomm.set(CommHandle::NULL);
    newcomm.set(bridge(&comm, root, find_link)?.publish()?);
    Ok(())
}

pub fn comm_accept(
    port_name: Text,
    info: InfoHandle,
    root: i32,
    comm: CommHandle,
    newcomm: Out<CommHandle>,
) -> Result {
    join((comm, root), newcomm, || {
        info.check()?;
        let link = link_to(&read(port_name)?)?;
        ensure!(link.peer == link.label, MPI_ERR_PORT, "the port was opened by rank {}", link.peer);
        let anyone = transport::Pattern { source: MPI_ANY_SOURCE, ..link.pattern() };
        progress::take_turn_to_match(anyone);
        Ok(Link { peer: Operation::probe(anyone, false).0.label, ..link })
    })
}

pub fn comm_connect(
    port_name: Text,
    info: InfoHandle,
    root: i32,
    comm: CommHandle,
    newcomm: Out<CommHandle>,
) -> Result {
    join((comm, root), newcomm, || info.check().and_then(|()| link_to(&read(port_name)?)))
}

pub fn publish_name(service_name: Text, info: InfoHandle, port_name: Text) -> Result {
    info.check()?;
    let (service, port) = (read(service_name)?, read(port_name)?);
    let is_new = names::publish(&format!("{SERVICE}{service}"), &port);
    ensure!(is_new, MPI_ERR_SERVICE, "{} is published already", quoted(service.as_bytes()));
    Ok(())
}

pub fn unpublish_name(service_name: Text, info: InfoHandle, port_name: Text) -> Result {
    info.check()?;
    let (service, port) = (read(service_name)?, read(port_name)?);
    let was_there = names::unpublish(&format!("{SERVICE}{service}"), &port);
    ensure!(
        was_there,
        MPI_ERR_SERVICE,
        "{} is not published with this port",
        quoted(service.as_bytes())
    );
    Ok(())
}

pub fn lookup_name(service_name: Text, info: InfoHandle, port_name: Text) -> Result {
    info.check()?;
    let service = read(service_name)?;
    let look_up = || names::look_up(&format!("{SERVICE}{service}"));
    // A client may try until the name is there.
    progress::test(|| !look_up().is_empty(), &|_| false);
    let port = Vec::from_iter(look_up().into_iter().map(|byte| byte as u8));
    let Some((_, port)) = port.split_last() else {
        return Err(error!(MPI_ERR_NAME, "{} is not published", quoted(service.as_bytes())));
    };
    port_name.write(port, MPI_MAX_PORT_NAME).map(drop)
}
