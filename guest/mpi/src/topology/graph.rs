//! Graph topologies, which every rank knows whole.

use super::{announce_term, attach, check_fits, leading, rank_among, read_ranks};
use super::{topology_of, write_some};
use crate::objects::comm::derive_context;
use crate::prelude::*;

pub(super) struct Graph {
    /// Where each node's edges end.
    index: Vec<i32>,
    edges: Vec<i32>,
}

impl Graph {
    fn read(comm: &Comm, nnodes: i32, index: Array<i32>, edges: Array<i32>) -> Result<Graph> {
        let nodes = non_negative(nnodes, MPI_ERR_ARG)?;
        check_fits("graph", nodes, comm)?;
        let (index, mut total) = (index.read(nodes as usize)?, 0);
        for (node, &end) in index.iter().enumerate() {
            ensure!(
                end >= total,
                MPI_ERR_ARG,
                "indx[{node}] is {end}, but must be at least {total}"
            );
            total = end;
        }
        let edges = read_ranks(edges, total as usize, nodes as u32);
        Ok(Graph { index, edges: edges.map_err(|error| error.with_code(MPI_ERR_ARG))? })
    }

    fn nodes(&self) -> u32 {
        self.index.len() as u32
    }

    fn describe(&self) -> String {
        let words = self.index.iter().chain(&self.edges).map(|&word| word as u32);
        let digest = derive_context(0, words) >> 32;
        format!("{} nodes and {} edges (digest {digest:08x})", self.nodes(), self.edges.len())
    }

    pub(super) fn neighbours(&self, rank: u32) -> &[i32] {
        let start = rank.checked_sub(1).map_or(0, |before| self.index[before as usize]);
        &self.edges[start as usize..self.index[rank as usize] as usize]
    }
}

fn graph_of(comm: CommHandle) -> Result<(Rc<Comm>, Rc<Graph>)> {
    topology_of(comm, "graph")
}

pub fn graph_create(
    comm: CommHandle,
    nnodes: i32,
    index: Array<i32>,
    edges: Array<i32>,
    _reorder: bool,
    comm_graph: Out<CommHandle>,
) -> Result {
    let comm = comm.intra()?;
    comm_graph.set(CommHandle::NULL);
    let graph = Graph::read(&comm, nnodes, index, edges)?;
    let channel = announce_term(&comm, "graph", &|| graph.describe());
    comm_graph.set(attach(&channel, leading(&comm, graph.nodes()), Rc::new(graph))?);
    Ok(())
}

pub fn graph_map(
    comm: CommHandle,
    nnodes: i32,
    index: Array<i32>,
    edges: Array<i32>,
    newrank: Out<i32>,
) -> Result {
    let comm = comm.intra()?;
    newrank.set(rank_among(&comm, Graph::read(&comm, nnodes, index, edges)?.nodes()));
    Ok(())
}

pub fn graphdims_get(comm: CommHandle, nnodes: Out<i32>, nedges: Out<i32>) -> Result {
    let (_, graph) = graph_of(comm)?;
    nnodes.set(graph.nodes() as i32);
    nedges.set(graph.edges.len() as i32);
    Ok(())
}

pub fn graph_get(
    comm: CommHandle,
    maxindex: i32,
    maxedges: i32,
    index: Array<i32>,
    edges: Array<i32>,
) -> Result {
    let (_, graph) = graph_of(comm)?;
    write_some(index, maxindex, &graph.index)?;
    write_some(edges, maxedges, &graph.edges)
}

pub fn graph_neighbors_count(comm: CommHandle, rank: i32, nneighbors: Out<i32>) -> Result {
    let (comm, graph) = graph_of(comm)?;
    nneighbors.set(graph.neighbours(comm.check_peer(rank, MPI_ERR_RANK)?).len() as i32);
    Ok(())
}

pub fn graph_neighbors(comm: CommHandle, rank: i32, room: i32, neighbors: Array<i32>) -> Result {
    let (comm, graph) = graph_of(comm)?;
    write_some(neighbors, room, graph.neighbours(comm.check_peer(rank, MPI_ERR_RANK)?))
}
