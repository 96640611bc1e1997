//! Bridges generated WIT bindings and the engine's own types.

/// Writes the `From` conversions between the engine's types and those that wit-bindgen or wasmtime
/// generated. It expects the generated `job`, `transport` and `diagnostics` modules in scope.
#[macro_export]
macro_rules! convert_bindings {
    () => {
        $crate::convert_bindings!(@record $crate::contract::Placement => job::Placement:
            rank size application process first_local local_size observed checked seeded
            cache_attributes);
        $crate::convert_bindings!(@record $crate::contract::Completion => transport::Completion:
            token outcome label tag length);
        $crate::convert_bindings!(@variant $crate::contract::Outcome => transport::Outcome:
            Done Cancelled Mismatched OutOfRange);
        $crate::convert_bindings!(@variant $crate::contract::Wakeup => transport::Wakeup:
            Completed(completion) Resumed Questioned);

        $crate::convert_bindings!(@record transport::Span => $crate::contract::Span: address length);
        $crate::convert_bindings!(@record transport::Pattern => $crate::contract::Pattern:
            context source tag);
        $crate::convert_bindings!(@record transport::Meeting => $crate::contract::Meeting:
            context sequence members fingerprint name root);
        $crate::convert_bindings!(@record transport::Reduction => $crate::contract::Reduction:
            operator datatype);
        $crate::convert_bindings!(@record transport::Piece => $crate::contract::Piece: offset length);
        $crate::convert_bindings!(@variant transport::SendMode => $crate::contract::SendMode:
            Standard Synchronous Buffered);
        $crate::convert_bindings!(@variant transport::Pause => $crate::contract::Pause:
            Blocked Polling Turn Choice);
        $crate::convert_bindings!(@variant transport::Exchange => $crate::contract::Exchange:
            Barrier AllReduce(reduction) AllToAll);
        $crate::convert_bindings!(@variant transport::Update => $crate::contract::Update:
            Keep Replace Reduce(reduction) ReplaceIfEqual(address));

        $crate::convert_bindings!(@record diagnostics::Call => $crate::diagnosis::Call:
            name arguments);
        $crate::convert_bindings!(@record diagnostics::Run => $crate::diagnosis::Run: datatype count);
        $crate::convert_bindings!(@record diagnostics::Term => $crate::diagnosis::Term:
            subject value);
        $crate::convert_bindings!(@record diagnostics::Remark => $crate::diagnosis::Remark:
            site text);
        $crate::convert_bindings!(@record diagnostics::Finding => $crate::diagnosis::Finding:
            kind message call site help; remarks);
        $crate::convert_bindings!(@variant diagnostics::Severity => $crate::diagnosis::Severity:
            Warning Error);
    };
    (@record $from:ty => $to:ty: $($field:ident)+ $(; $list:ident)?) => {
        impl From<$from> for $to {
            #[inline]
            fn from(value: $from) -> Self {
                Self {
                    $($field: value.$field.into(),)+
                    $($list: value.$list.into_iter().map(Into::into).collect(),)?
                }
            }
        }
    };
    (@variant $from:ty => $to:ty: $($case:ident $(($payload:ident))?)+) => {
        impl From<$from> for $to {
            #[inline]
            fn from(value: $from) -> Self {
                type Source = $from;
                match value {
                    $(Source::$case $(($payload))? => Self::$case $(($payload.into()))?,)+
                }
            }
        }
    };
}
