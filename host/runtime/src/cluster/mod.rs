//! Joins the `wasmpi` processes that a launcher started, over the site's own MPI.

#[cfg(not(feature = "cluster"))]
mod absent;
#[cfg(feature = "cluster")]
mod site;
#[cfg(feature = "cluster")]
mod wire;

#[cfg(not(feature = "cluster"))]
pub use absent::Cluster;
#[cfg(feature = "cluster")]
pub use site::Cluster;
