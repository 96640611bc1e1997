//! Who pays for what the kernel keeps: the rank whose call it is serving.
//!
//! A call runs on one thread from its start to its end, so the payer is that thread's. File systems
//! then need not know of ranks.

use std::cell::RefCell;
use std::sync::Arc;

use wasmpi_engine::budget::Budget;
pub use wasmpi_engine::budget::Charge;

thread_local!(static PAYER: RefCell<Arc<Budget>> = RefCell::new(Budget::new(u64::MAX, 0)));

/// Begins a call of the rank that has this budget.
pub fn bill(budget: &Arc<Budget>) {
    PAYER.set(budget.clone());
}

pub fn left() -> u64 {
    PAYER.with_borrow(|budget| budget.left())
}

pub fn charge(bytes: usize) -> Option<Charge> {
    PAYER.with_borrow(|budget| budget.charge(bytes as u64))
}

/// What a file in memory costs, paid by whoever made it grow.
#[derive(Default)]
pub struct Charges(Vec<(u64, Charge)>);

impl Charges {
    /// The caller has checked that the payer has so much [`left`].
    pub fn change(&mut self, before: u64, after: u64) {
        if after > before {
            self.0.push((before, PAYER.with_borrow(|budget| budget.overdraw(after - before))));
        }
        while self.0.pop_if(|(from, _)| *from >= after).is_some() {}
        self.0.last().inspect(|(from, charge)| charge.shrink_to(after - from));
    }
}
