//! Finds the locals that may hold a value across a call that unwinds.
//!
//! It goes by where each is used, without a graph of the control flow. Saving a local for nothing
//! costs only time.

use std::ops::Range;

use wasmparser::Operator::*;

use super::survey::Survey;

#[derive(Clone)]
struct Uses {
    /// From its first use to its last.
    span: Range<usize>,
    /// If its first use sets it, the end of that arm. All uses up to there come after that one.
    set_until: usize,
    /// The end of the last loop that has a use, and not the first.
    inner_loops_end: usize,
    /// All loops that have a use.
    loops: Range<usize>,
}

/// For the first instruction of each arm, the `end` or the `else` after its last.
fn ends(survey: &Survey) -> Vec<usize> {
    let (mut ends, mut open) = (vec![0; survey.instructions.len() + 1], vec![0]);
    for (index, instruction) in survey.instructions.iter().enumerate() {
        if matches!(instruction.operator, End | Else) {
            open.pop().into_iter().for_each(|start| ends[start] = index);
        }
        if let Block { .. } | Loop { .. } | If { .. } | TryTable { .. } | Else =
            instruction.operator
        {
            open.push(index + 1);
        }
    }
    ends
}

pub fn saved_locals(survey: &Survey) -> Vec<u32> {
    let ends = ends(survey);
    let fresh = |index, set_until| Uses {
        span: index..index,
        set_until,
        inner_loops_end: 0,
        loops: index..index,
    };
    let mut uses = vec![None; survey.locals.len()];
    uses[..survey.parameters].fill(Some(fresh(0, usize::MAX)));
    // Where the open arms start, and those of them that are loops.
    let (mut arms, mut loops) = (vec![0], Vec::new());
    for (index, instruction) in survey.instructions.iter().enumerate() {
        match instruction.operator {
            Block { .. } | If { .. } | TryTable { .. } => arms.push(index + 1),
            Loop { .. } => loops.push(*arms.push_mut(index + 1)),
            Else => _ = arms.last_mut().map(|start| *start = index + 1),
            End => {
                let start = arms.pop();
                loops.pop_if(|innermost| Some(*innermost) == start);
            }
            LocalGet { local_index } | LocalSet { local_index } | LocalTee { local_index } => {
                let is_set = !matches!(instruction.operator, LocalGet { .. });
                let set_until = arms.last().filter(|_| is_set).map_or(0, |&start| ends[start]);
                let local = uses[local_index as usize].get_or_insert(fresh(index, set_until));
                local.span.end = index;
                if let Some(&start) = loops.iter().find(|&&start| start > local.span.start) {
                    local.inner_loops_end = ends[start];
                }
                if let Some(&start) = loops.first() {
                    local.loops = local.loops.start.min(start)..ends[start];
                }
            }
            _ => {}
        }
    }
    let is_saved = |local: &Uses| {
        let live = match local.span.end <= local.set_until {
            true => local.span.start..local.span.end.max(local.inner_loops_end),
            false => local.loops.start..local.span.end.max(local.loops.end),
        };
        let next_call = survey.calls.partition_point(|&call| call < live.start);
        survey.calls.get(next_call).is_some_and(|call| live.contains(call))
    };
    (0..).zip(uses).filter(|(_, uses)| uses.as_ref().is_some_and(is_saved)).map(|it| it.0).collect()
}
