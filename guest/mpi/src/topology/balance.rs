//! Factors a number into a grid whose sides are as equal as they can be.

use alloc::vec;
use alloc::vec::Vec;

/// An `int` has fewer prime factors than this, so further sides are always 1.
const MOST_SIDES: usize = 32;

/// Returns `sides` factors of `cells`, largest first. The gap between the largest and the smallest
/// is the least possible, and among such grids the small sides are as large as possible.
pub fn balanced(cells: u32, sides: usize) -> Vec<u32> {
    let small: Vec<u32> = (1..=cells.isqrt()).filter(|&d| cells.is_multiple_of(d)).collect();
    let mut search = Search {
        divisors: small,
        sides: sides.min(MOST_SIDES),
        chosen: Vec::new(),
        best: Vec::new(),
        gap: u32::MAX,
    };
    if sides > 0 {
        search.extend(cells);
    }
    let mut grid = vec![1; sides];
    for (side, &length) in grid.iter_mut().zip(search.best.iter().rev()) {
        *side = length;
    }
    grid
}

/// A branch-and-bound search that chooses sides from the smallest up.
struct Search {
    /// Ascending, and only up to the square root: the largest side is whatever remains.
    divisors: Vec<u32>,
    sides: usize,
    chosen: Vec<u32>,
    best: Vec<u32>,
    gap: u32,
}

impl Search {
    fn extend(&mut self, rest: u32) {
        let open = (self.sides - self.chosen.len()) as u32;
        let power = |side: u32| u64::from(side).saturating_pow(open);
        if let Some(&smallest) = self.chosen.first()
            && power(smallest.saturating_add(self.gap - 1)) < rest.into()
        {
            return;
        }
        if open == 1 {
            self.best.clone_from(&self.chosen);
            self.best.push(rest);
            self.gap = rest - self.best[0];
            return;
        }
        let least = self.chosen.last().copied().unwrap_or(1);
        let fitting = self.divisors.partition_point(|&side| power(side) <= rest.into());
        for index in (0..fitting).rev() {
            let side = self.divisors[index];
            if side < least || self.gap == 0 {
                break;
            }
            if rest.is_multiple_of(side) {
                self.chosen.push(side);
                self.extend(rest / side);
                self.chosen.pop();
            }
        }
    }
}
