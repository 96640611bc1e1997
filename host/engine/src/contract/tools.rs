//! The types of `wit/runtime/tools.wit`, which documents them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    PostedReceives,
    UnexpectedMessages,
    MessagesSent,
    MessagesReceived,
    BytesSent,
    BytesReceived,
    Keyvals,
    Attributes,
}
