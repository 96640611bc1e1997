//! Cartesian topologies. Ranks are numbered in row-major order.

use super::balance::balanced;
use super::{announce_term, attach, check_fits, leading, rank_among, topology_of};
use crate::prelude::*;

pub(super) struct Grid(Vec<Dimension>);

#[derive(Clone, Copy)]
struct Dimension {
    length: u32,
    periodic: bool,
    /// The difference in rank between neighbours along it.
    step: u32,
}

impl Dimension {
    fn coordinate(self, rank: u32) -> u32 {
        rank / self.step % self.length
    }

    /// Brings a coordinate within the dimension, if it is periodic or the coordinate already is.
    fn wrap(self, coordinate: i64) -> Option<u32> {
        let wrapped = coordinate.rem_euclid(self.length.into());
        (self.periodic || wrapped == coordinate).then_some(wrapped as u32)
    }

    /// The rank `distance` steps from `rank`, or `MPI_PROC_NULL`.
    fn shift(self, rank: u32, distance: i64) -> i32 {
        let own = self.coordinate(rank);
        self.wrap(i64::from(own) + distance)
            .map_or(MPI_PROC_NULL, |other| (rank - own * self.step + other * self.step) as i32)
    }
}

impl Grid {
    /// Works out the steps. The lengths' product must fit.
    fn new(mut dimensions: Vec<Dimension>) -> Grid {
        let mut step = 1;
        for dimension in dimensions.iter_mut().rev() {
            dimension.step = step;
            step *= dimension.length;
        }
        Grid(dimensions)
    }

    fn read(comm: &Comm, ndims: i32, dims: Array<i32>, periods: Array<bool>) -> Result<Grid> {
        let ndims = non_negative(ndims, MPI_ERR_DIMS)? as usize;
        let (mut dimensions, mut nodes) = (Vec::new(), 1u64);
        for (length, periodic) in dims.view(ndims)?.iter().zip(periods.view(ndims)?.iter()) {
            let index = dimensions.len();
            ensure!(length > 0, MPI_ERR_DIMS, "dims[{index}] is {length}, but must be positive");
            nodes = nodes.saturating_mul(length as u64);
            dimensions.push(Dimension { length: length as u32, periodic, step: 0 });
        }
        check_fits("grid", nodes, comm)?;
        Ok(Grid::new(dimensions))
    }

    fn nodes(&self) -> u32 {
        self.0.iter().map(|dimension| dimension.length).product()
    }

    fn describe(&self) -> String {
        let side =
            |d: &Dimension| format!("{}{}", d.length, if d.periodic { " (periodic)" } else { "" });
        format!("[{}]", self.0.iter().map(side).collect::<Vec<_>>().join(", "))
    }

    /// In each dimension, the rank before and then the rank after.
    pub(super) fn neighbours(&self, rank: u32) -> Vec<i32> {
        self.0.iter().flat_map(|dimension| [-1, 1].map(|way| dimension.shift(rank, way))).collect()
    }

    fn write_coordinates(&self, rank: u32, maxdims: i32, coords: Array<i32>) -> Result {
        let ndims = self.0.len();
        let fits = i64::from(maxdims) >= ndims as i64;
        ensure!(fits, MPI_ERR_ARG, "maxdims is {maxdims}, but the grid has {ndims} dimensions");
        coords.write(&self.0.iter().map(|d| d.coordinate(rank) as i32).collect::<Vec<_>>())
    }
}

fn grid_of(comm: CommHandle) -> Result<(Rc<Comm>, Rc<Grid>)> {
    topology_of(comm, "Cartesian")
}

pub fn dims_create(nnodes: i32, ndims: i32, dims: Array<i32>) -> Result {
    ensure!(nnodes > 0, MPI_ERR_ARG, "nnodes is {nnodes}, but must be positive");
    let mut sides = dims.read(non_negative(ndims, MPI_ERR_DIMS)? as usize)?;
    let (mut cells, mut open) = (nnodes, 0);
    for (index, &side) in sides.iter().enumerate() {
        ensure!(side >= 0, MPI_ERR_DIMS, "dims[{index}] is {side}, but must not be negative");
        if side == 0 {
            open += 1;
        } else {
            ensure!(cells % side == 0, MPI_ERR_DIMS, "the given dims do not divide {nnodes}");
            cells /= side;
        }
    }
    ensure!(open > 0 || cells == 1, MPI_ERR_DIMS, "the given dims do not multiply to {nnodes}");
    let free = sides.iter_mut().filter(|side| **side == 0);
    free.zip(balanced(cells as u32, open)).for_each(|(side, length)| *side = length as i32);
    dims.write(&sides)
}

pub fn cart_create(
    comm: CommHandle,
    ndims: i32,
    dims: Array<i32>,
    periods: Array<bool>,
    _reorder: bool,
    comm_cart: Out<CommHandle>,
) -> Result {
    let comm = comm.intra()?;
    comm_cart.set(CommHandle::NULL);
    let grid = Grid::read(&comm, ndims, dims, periods)?;
    let channel = announce_term(&comm, "grid", &|| grid.describe());
    comm_cart.set(attach(&channel, leading(&comm, grid.nodes()), Rc::new(grid))?);
    Ok(())
}

pub fn cart_map(
    comm: CommHandle,
    ndims: i32,
    dims: Array<i32>,
    periods: Array<bool>,
    newrank: Out<i32>,
) -> Result {
    let comm = comm.intra()?;
    newrank.set(rank_among(&comm, Grid::read(&comm, ndims, dims, periods)?.nodes()));
    Ok(())
}

pub fn cart_sub(comm: CommHandle, remain_dims: Array<bool>, newcomm: Out<CommHandle>) -> Result {
    let (comm, grid) = grid_of(comm)?;
    let remains = remain_dims.read(grid.0.len())?;
    let kept =
        grid.0.iter().zip(&remains).filter_map(|(&dimension, &kept)| kept.then_some(dimension));
    let kept: Vec<_> = kept.collect();
    let part = Grid::new(kept.clone());
    let corner = comm.rank - kept.iter().map(|d| d.coordinate(comm.rank) * d.step).sum::<u32>();
    let mut group = Group::default();
    for rank in 0..part.nodes() {
        let offsets = part.0.iter().zip(&kept).map(|(new, old)| new.coordinate(rank) * old.step);
        group.push(comm.group.member(corner + offsets.sum::<u32>()));
    }
    let channel = announce_term(&comm, "dimensions that remain", &|| format!("{remains:?}"));
    newcomm.set(attach(&channel, Some(Rc::new(group)), Rc::new(part))?);
    Ok(())
}

pub fn cartdim_get(comm: CommHandle, ndims: Out<i32>) -> Result {
    ndims.set(grid_of(comm)?.1.0.len() as i32);
    Ok(())
}

pub fn cart_get(
    comm: CommHandle,
    maxdims: i32,
    dims: Array<i32>,
    periods: Array<bool>,
    coords: Array<i32>,
) -> Result {
    let (comm, grid) = grid_of(comm)?;
    grid.write_coordinates(comm.rank, maxdims, coords)?;
    dims.write(&grid.0.iter().map(|dimension| dimension.length as i32).collect::<Vec<_>>())?;
    periods.write(&grid.0.iter().map(|dimension| dimension.periodic).collect::<Vec<_>>())
}

pub fn cart_rank(comm: CommHandle, coords: Array<i32>, rank: Out<i32>) -> Result {
    let (_, grid) = grid_of(comm)?;
    let mut sum = 0;
    for (index, (dimension, at)) in grid.0.iter().zip(coords.view(grid.0.len())?.iter()).enumerate()
    {
        let Some(coordinate) = dimension.wrap(at.into()) else {
            let last = dimension.length - 1;
            return Err(error!(
                MPI_ERR_ARG,
                "coords[{index}] is {at}, but that dimension runs from 0 to {last} and is not periodic"
            ));
        };
        sum += coordinate * dimension.step;
    }
    rank.set(sum as i32);
    Ok(())
}

pub fn cart_coords(comm: CommHandle, rank: i32, maxdims: i32, coords: Array<i32>) -> Result {
    let (comm, grid) = grid_of(comm)?;
    grid.write_coordinates(comm.check_peer(rank, MPI_ERR_RANK)?, maxdims, coords)
}

pub fn cart_shift(
    comm: CommHandle,
    direction: i32,
    disp: i32,
    source: Out<i32>,
    destination: Out<i32>,
) -> Result {
    let (comm, grid) = grid_of(comm)?;
    let Some(dimension) = grid.0.get(direction as usize) else {
        let ndims = grid.0.len();
        return Err(error!(
            MPI_ERR_ARG,
            "direction is {direction}, but the grid has {ndims} dimensions"
        ));
    };
    source.set(dimension.shift(comm.rank, -i64::from(disp)));
    destination.set(dimension.shift(comm.rank, disp.into()));
    Ok(())
}
