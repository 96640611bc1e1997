//! An MPI error on its way to its handler.

use core::fmt;

use super::describe;
use crate::prelude::*;

pub type Result<T = ()> = core::result::Result<T, Error>;

/// One word wide, so that success costs nothing.
#[derive(Clone)]
pub struct Error(pub(super) Box<Details>);

#[derive(Clone)]
pub(super) struct Details {
    pub code: i32,
    /// What is reported if the error proves fatal.
    pub finding: Finding,
    pub target: Option<Rc<Target>>,
    pub in_status: bool,
}

/// `error!(MPI_ERR_RANK, "dest is {dest}, but ...")`. The message is one line in lower case that
/// names the parameter. The report adds the class, the call and its arguments.
#[macro_export]
macro_rules! error {
    ($code:expr, $($message:tt)*) => {
        $crate::base::error::Error::new($code, format_args!($($message)*))
    };
}

/// Returns an `error!` unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        if !$condition {
            return Err($crate::error!($($error)*));
        }
    };
}

impl Error {
    #[cold]
    #[inline(never)]
    pub fn new(code: i32, message: fmt::Arguments) -> Error {
        let finding = Finding::new("mpi-error", alloc::fmt::format(message));
        Error(Box::new(Details { code, finding, target: None, in_status: false }))
    }

    /// What the program's callback returned, as a result. `callback` is, say, `the query callback`.
    pub fn check_callback(code: i32, callback: &str) -> Result {
        ensure!(code == MPI_SUCCESS, code, "{callback} returned the error code {code}");
        Ok(())
    }

    pub fn code(&self) -> i32 {
        self.0.code
    }

    pub fn message(&self) -> &str {
        &self.0.finding.message
    }

    /// Raises it on this object rather than on the call's, unless it already names one.
    #[cold]
    pub fn on(mut self, target: &Rc<Target>) -> Error {
        self.0.target.get_or_insert_with(|| target.clone());
        self
    }

    /// `on`, if there is an object.
    #[cold]
    pub fn on_any(self, target: Option<&Rc<Target>>) -> Error {
        target.into_iter().fold(self, Error::on)
    }

    /// The handler gets this error, but the call returns `MPI_ERR_IN_STATUS`.
    #[cold]
    pub fn in_status(mut self) -> Error {
        self.0.in_status = true;
        self
    }

    /// Replaces the code, keeping the message.
    #[cold]
    pub fn with_code(mut self, code: i32) -> Error {
        self.0.code = code;
        self
    }

    /// Replaces the kind `mpi-error` of its report.
    #[cold]
    pub fn kind(mut self, kind: &'static str) -> Error {
        self.0.finding.kind = kind;
        self
    }

    #[cold]
    #[inline(never)]
    pub fn help(mut self, help: &str) -> Error {
        self.0.finding = self.0.finding.help(help);
        self
    }

    #[cold]
    #[inline(never)]
    pub fn remark(mut self, site: Site, text: &str) -> Error {
        self.0.finding = self.0.finding.remark(site, text);
        self
    }
}

/// Checks a count or a size among the call's arguments. The error names the parameter.
#[inline(always)]
pub fn non_negative(value: impl Into<i64>, class: i32) -> Result<u64> {
    #[cold]
    fn negative(value: i64, class: i32) -> Error {
        let name = describe::parameter_with(b'C', value).or(describe::parameter_with(b'N', value));
        error!(class, "{} is {value}, but must not be negative", name.unwrap_or("a count"))
    }
    let value = value.into();
    u64::try_from(value).map_err(|_| negative(value, class))
}
