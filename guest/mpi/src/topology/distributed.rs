//! Distributed graph topologies, of which each rank knows only its own edges.

use super::{announce_term, attach, read_ranks, topology_of, write_some};
use crate::prelude::*;

#[derive(Default)]
pub(super) struct Neighbours {
    pub ranks: Vec<i32>,
    /// Empty if the graph has no weights.
    weights: Vec<i32>,
}

#[derive(Default)]
pub(super) struct DistributedGraph {
    pub sources: Neighbours,
    pub destinations: Neighbours,
    weighted: bool,
}

fn is_weighted(weights: Array<i32>) -> bool {
    weights.address() != MPI_UNWEIGHTED
}

fn read_non_negative(array: Array<i32>, length: usize) -> Result<Vec<i32>> {
    let values = array.read(length)?;
    if let Some(index) = values.iter().position(|&value| value < 0) {
        let (name, value) = (array.name(), values[index]);
        return Err(error!(MPI_ERR_ARG, "{name}[{index}] is {value}, but must not be negative"));
    }
    Ok(values)
}

impl Neighbours {
    fn read(
        comm: &Comm,
        degree: u64,
        ranks: Array<i32>,
        weights: Array<i32>,
    ) -> Result<Neighbours> {
        let degree = degree.try_into().unwrap_or(usize::MAX);
        Ok(Neighbours {
            ranks: read_ranks(ranks, degree, comm.size())?,
            weights: read_non_negative(weights, if is_weighted(weights) { degree } else { 0 })?,
        })
    }

    fn write(&self, room: i32, ranks: Array<i32>, weights: Array<i32>) -> Result {
        write_some(ranks, room, &self.ranks)?;
        write_some(weights, if is_weighted(weights) { room } else { 0 }, &self.weights)
    }
}

fn announce_weights(comm: &Rc<Comm>, weighted: bool) -> Channel {
    announce_term(comm, "use of weights", &|| {
        if weighted { "weights" } else { "MPI_UNWEIGHTED" }.into()
    })
}

pub fn dist_graph_create_adjacent(
    comm: CommHandle,
    indegree: i32,
    sources: Array<i32>,
    sourceweights: Array<i32>,
    outdegree: i32,
    destinations: Array<i32>,
    destweights: Array<i32>,
    info: InfoHandle,
    _reorder: bool,
    newcomm: Out<CommHandle>,
) -> Result {
    let comm = comm.intra()?;
    info.check()?;
    let indegree = non_negative(indegree, MPI_ERR_ARG)?;
    let outdegree = non_negative(outdegree, MPI_ERR_ARG)?;
    let weighted = is_weighted(sourceweights);
    let alike = weighted == is_weighted(destweights);
    ensure!(alike, MPI_ERR_ARG, "only one of sourceweights and destweights is MPI_UNWEIGHTED");
    let graph = DistributedGraph {
        sources: Neighbours::read(&comm, indegree, sources, sourceweights)?,
        destinations: Neighbours::read(&comm, outdegree, destinations, destweights)?,
        weighted,
    };
    let channel = announce_weights(&comm, weighted);
    newcomm.set(attach(&channel, Some(comm.group.clone()), Rc::new(graph))?);
    Ok(())
}

/// A source, a destination and a weight.
type Edge = [i32; 3];

fn send_edges(channel: &Channel, rank: u32, edges: &[Edge]) {
    channel.send(rank, Span::of(edges)).wait();
}

fn receive_edges(channel: &Channel, rank: u32) -> Result<Vec<Edge>> {
    let words = progress::block_on(channel.link(rank).receive_words())?;
    Ok(words.as_chunks().0.iter().map(|edge| edge.map(u32::cast_signed)).collect())
}

/// Gives each rank the edges that touch it, in the order of the ranks that named them. They pass
/// through rank 0, which takes two messages a rank and no table of all ranks elsewhere.
fn route(channel: &Channel, mut edges: Vec<Edge>) -> Result<Vec<Edge>> {
    let size = channel.comm.size();
    if channel.comm.rank != 0 {
        send_edges(channel, 0, &edges);
        return receive_edges(channel, 0);
    }
    for rank in 1..size {
        edges.extend(receive_edges(channel, rank)?);
    }
    let mut touching = vec![Vec::new(); size as usize];
    for edge in edges {
        let [source, destination, _] = edge;
        touching[source as usize].push(edge);
        if destination != source {
            touching[destination as usize].push(edge);
        }
    }
    (1..size).for_each(|rank| send_edges(channel, rank, &touching[rank as usize]));
    Ok(touching.swap_remove(0))
}

pub fn dist_graph_create(
    comm: CommHandle,
    n: i32,
    sources: Array<i32>,
    degrees: Array<i32>,
    destinations: Array<i32>,
    weights: Array<i32>,
    info: InfoHandle,
    _reorder: bool,
    newcomm: Out<CommHandle>,
) -> Result {
    let comm = comm.intra()?;
    info.check()?;
    let n = non_negative(n, MPI_ERR_ARG)? as usize;
    let (sources, degrees) = (read_ranks(sources, n, comm.size())?, read_non_negative(degrees, n)?);
    let total = degrees.iter().map(|&degree| degree as u64).sum();
    let targets = Neighbours::read(&comm, total, destinations, weights)?;
    let origins =
        sources.iter().zip(degrees).flat_map(|(&source, degree)| (0..degree).map(move |_| source));
    let named = origins.enumerate().map(|(index, source)| {
        let weight = targets.weights.get(index).copied().unwrap_or(0);
        [source, targets.ranks[index], weight]
    });

    let (weighted, rank) = (is_weighted(weights), comm.rank as i32);
    let channel = announce_weights(&comm, weighted);
    let mut graph = DistributedGraph { weighted, ..DistributedGraph::default() };
    for [source, destination, weight] in route(&channel, named.collect())? {
        let ends = [
            (&mut graph.destinations, source, destination),
            (&mut graph.sources, destination, source),
        ];
        for (neighbours, _, other) in ends.into_iter().filter(|end| end.1 == rank) {
            neighbours.ranks.push(other);
            neighbours.weights.extend(weighted.then_some(weight));
        }
    }
    newcomm.set(attach(&channel, Some(comm.group.clone()), Rc::new(graph))?);
    Ok(())
}

fn graph_of(comm: CommHandle) -> Result<Rc<DistributedGraph>> {
    Ok(topology_of(comm, "distributed graph")?.1)
}

pub fn dist_graph_neighbors_count(
    comm: CommHandle,
    indegree: Out<i32>,
    outdegree: Out<i32>,
    weighted: Out<bool>,
) -> Result {
    let graph = graph_of(comm)?;
    indegree.set(graph.sources.ranks.len() as i32);
    outdegree.set(graph.destinations.ranks.len() as i32);
    weighted.set(graph.weighted);
    Ok(())
}

pub fn dist_graph_neighbors(
    comm: CommHandle,
    maxindegree: i32,
    sources: Array<i32>,
    sourceweights: Array<i32>,
    maxoutdegree: i32,
    destinations: Array<i32>,
    destweights: Array<i32>,
) -> Result {
    let graph = graph_of(comm)?;
    graph.sources.write(maxindegree, sources, sourceweights)?;
    graph.destinations.write(maxoutdegree, destinations, destweights)
}
