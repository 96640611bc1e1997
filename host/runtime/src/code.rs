//! An application, ready to be instantiated.

use std::sync::Arc;

use anyhow::{Context, Result};
use wasmpi_engine::{Rank, SEEDED_PROGRAM_NAME, lock};

use crate::compiled::Compiled;
use crate::program::Flavour;
use crate::running::Shared;
use crate::{Launch, Program};

pub(crate) struct Code {
    pub compiled: Arc<Compiled>,
    pub argv: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub has_rank_variables: bool,
    flavour: Flavour,
    /// Where its ranks start, if not where the job's do.
    pub directory: String,
}

impl Code {
    pub fn new(launch: &Launch, index: usize, flavour: Flavour) -> Result<Self> {
        let (application, environment) =
            (&launch.applications[index], launch.environment_of(index));
        let program = &application.program;
        let name = if launch.seed.is_some() { SEEDED_PROGRAM_NAME } else { program.name() };
        let argv = [name.to_owned()].into_iter().chain(application.arguments.clone()).collect();
        Ok(Self {
            compiled: program.compiled(flavour)?,
            argv,
            environment,
            has_rank_variables: launch.rank_variables,
            flavour,
            directory: String::new(),
        })
    }

    /// That of any rank. A spawned program is compiled when its first rank starts.
    pub fn of(shared: &Shared, rank: Rank) -> Result<Arc<Self>> {
        let first = |rank| &shared.code[shared.job.options().application_of(rank)];
        let Some(spawned) = shared.job.spawned(rank) else { return Ok(first(rank).clone()) };
        let Self { environment, has_rank_variables, flavour, .. } = &**first(spawned.ancestor);
        let is_it = |program: &&Program| Arc::ptr_eq(&program.component(), &spawned.component);
        let program = lock(&shared.job.host().programs).iter().find(is_it).cloned();
        let program = program.context("a spawned program was not prepared")?;
        Ok(Arc::new(Self {
            compiled: program.compiled(*flavour)?,
            argv: spawned.arguments.clone(),
            environment: environment.clone(),
            has_rank_variables: *has_rank_variables,
            flavour: *flavour,
            directory: spawned.directory.clone(),
        }))
    }
}
