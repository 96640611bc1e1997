//! Input and output statements.
//!
//! Compiled code begins a statement, passes its specifiers and items one by one, and ends it.
//! `statement` and `transfer` take those calls. Beneath them, `unit` is a connected file, `record`
//! a line of text being read or written, and the other modules turn values into text and back.
//! Where the standard leaves a choice, as in list-directed output and the markers of unformatted
//! records, the choice is gfortran's.

mod auxiliary;
mod decimal;
mod edit_input;
mod edit_output;
mod error;
mod format;
mod inquire;
mod items;
mod list_input;
mod list_output;
mod modes;
mod namelist;
mod open;
mod record;
mod statement;
mod transfer;
mod unformatted;
mod unit;
