//! Intrinsics that rearrange elements of any type.

use alloc::vec::Vec;

use crate::abi::{Address, Array, Category, Descriptor, Dimension, Source};
use crate::objects::unshare;
use crate::termination::{_FortranAReportWideBound, fail};

/// Copies the bits of elements into `to`, in array element order, until either runs out.
fn fill(to: &Array, elements: &mut dyn Iterator<Item = Address>) {
    to.addresses().zip(elements).for_each(|(at, from)| at.copy_from(from, to.element.size));
}

/// Returns an array of bitwise copies as a function's result.
fn deliver(result: Descriptor, array: &Array, source: Source) {
    unshare(array, source);
    result.write(array);
}

/// Returns a copy of a view of an argument.
fn deliver_view(result: Descriptor, view: &Array, source: Source) {
    let copy = Array::new(view.element, &view.extents(), source);
    copy.copy_from(view);
    deliver(result, &copy, source);
}

fn extent(value: i64) -> usize {
    isize::try_from(value.max(0)).unwrap_or_else(|_| _FortranAReportWideBound(value)) as usize
}

#[unsafe(no_mangle)]
extern "C" fn _FortranATranspose(result: Descriptor, matrix: Descriptor, file: Address, line: i32) {
    let mut view = matrix.read();
    view.dimensions.reverse();
    deliver_view(result, &view, Source(file, line));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranASpread(
    result: Descriptor,
    array: Descriptor,
    dim: i32,
    copies: i64,
    file: Address,
    line: i32,
) {
    let (mut view, source) = (array.read(), Source(file, line));
    view.dimensions.push(Dimension::of(extent(copies)));
    let axis = view.axis(dim, source);
    view.dimensions[axis..].rotate_right(1);
    deliver_view(result, &view, source);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAReshape(
    result: Descriptor,
    array: Descriptor,
    shape: Descriptor,
    pad: Option<Descriptor>,
    order: Option<Descriptor>,
    file: Address,
    line: i32,
) {
    let (array, source) = (array.read(), Source(file, line));
    let extents: Vec<_> = shape.read().scalars().map(|it| extent(it.integer())).collect();
    let reshaped = Array::new(array.element, &extents, source);
    let mut view = reshaped.clone();
    if let Some(order) = Descriptor::given(order) {
        let axes: Vec<_> =
            order.scalars().map(|it| view.axis(it.integer() as i32, source)).collect();
        if !(0..view.rank()).all(|axis| axes.contains(&axis)) {
            fail(source, format_args!("ORDER= of RESHAPE is not a permutation"));
        }
        view.dimensions = axes.iter().map(|&axis| reshaped.dimensions[axis]).collect();
    }
    let pad = Descriptor::given(pad).filter(|pad| pad.count() > 0);
    if pad.is_none() && array.count() < view.count() {
        fail(source, format_args!("RESHAPE of {} elements to {extents:?}", array.count()));
    }
    fill(&view, &mut array.addresses().chain(pad.iter().cycle().flat_map(Array::addresses)));
    deliver(result, &reshaped, source);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPack(
    result: Descriptor,
    array: Descriptor,
    mask: Descriptor,
    vector: Option<Descriptor>,
    file: Address,
    line: i32,
) {
    let (array, vector, source) = (array.read(), Descriptor::given(vector), Source(file, line));
    let mask = mask.read().broadcast(&array);
    let count = mask.scalars().filter(|flag| flag.is_true()).count();
    let length = vector.as_ref().map_or(count, Array::count);
    if !mask.same_shape(&array) || length < count {
        fail(source, format_args!("the arguments of PACK do not conform"));
    }
    let packed = Array::new(array.element, &[length], source);
    let chosen = array.addresses().zip(mask.scalars()).filter(|it| it.1.is_true()).map(|it| it.0);
    fill(&packed, &mut chosen.chain(vector.iter().flat_map(Array::addresses).skip(count)));
    deliver(result, &packed, source);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAUnpack(
    result: Descriptor,
    vector: Descriptor,
    mask: Descriptor,
    field: Descriptor,
    file: Address,
    line: i32,
) {
    let (vector, mask, source) = (vector.read(), mask.read(), Source(file, line));
    let field = field.read().broadcast(&mask);
    let count = mask.scalars().filter(|flag| flag.is_true()).count();
    if !field.same_shape(&mask) || vector.count() < count {
        fail(source, format_args!("the arguments of UNPACK do not conform"));
    }
    let unpacked = Array::new(vector.element, &mask.extents(), source);
    let mut values = vector.addresses();
    let mut chosen = mask
        .scalars()
        .zip(field.addresses())
        .filter_map(|(flag, fallback)| if flag.is_true() { values.next() } else { Some(fallback) });
    fill(&unpacked, &mut chosen);
    deliver(result, &unpacked, source);
}

/// What moves in at the end of a shifted line.
enum Incoming {
    /// What left at the other end.
    Circular,
    /// The given values, or else zeros or blanks.
    Boundary(Option<Array>),
}

fn shift(
    result: Descriptor,
    array: Descriptor,
    shifts: Array,
    incoming: Incoming,
    dim: i32,
    source: Source,
) {
    let array = array.read();
    let (axis, size) = (array.axis(dim, source), array.element.size);
    let shifted = Array::new(array.element, &array.extents(), source);
    let (from, to) = (array.split(axis).0, shifted.split(axis).0);
    let shifts = shifts.broadcast(&from);
    let blank = if array.element.category == Category::Character { b' ' } else { 0 };
    let mut default = alloc::vec![blank; size];
    let boundary = match &incoming {
        Incoming::Boundary(Some(boundary)) => boundary.clone(),
        _ => Array::scalar(Address::of(&mut default[..]), array.element),
    }
    .broadcast(&from);
    if !shifts.same_shape(&from) || !boundary.same_shape(&from) {
        fail(source, format_args!("the arguments of CSHIFT or EOSHIFT do not conform"));
    }
    let (step, Dimension { extent, stride, .. }) =
        (shifted.dimensions[axis].stride, array.dimensions[axis]);
    let extent = extent as isize;
    let lines = to.addresses().zip(from.addresses());
    for ((to, from), (by, edge)) in lines.zip(shifts.scalars().zip(boundary.addresses())) {
        let by = match incoming {
            Incoming::Circular => by.integer().rem_euclid(extent.max(1) as i64),
            Incoming::Boundary(_) => by.integer().clamp(-extent as i64, extent as i64),
        };
        for index in 0..extent {
            let element = match index + by as isize {
                origin if (0..extent).contains(&origin) => from.offset(origin * stride),
                origin if matches!(incoming, Incoming::Circular) => {
                    from.offset((origin - extent) * stride)
                }
                _ => edge,
            };
            to.offset(index * step).copy_from(element, size);
        }
    }
    deliver(result, &shifted, source);
}

fn as_array(value: &mut i64) -> Array {
    Array::scalar(Address::of(value), crate::abi::Type::integer(8))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranACshift(
    result: Descriptor,
    array: Descriptor,
    by: Descriptor,
    dim: i32,
    file: Address,
    line: i32,
) {
    shift(result, array, by.read(), Incoming::Circular, dim, Source(file, line));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranACshiftVector(
    result: Descriptor,
    array: Descriptor,
    mut by: i64,
    file: Address,
    line: i32,
) {
    shift(result, array, as_array(&mut by), Incoming::Circular, 1, Source(file, line));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAEoshift(
    result: Descriptor,
    array: Descriptor,
    by: Descriptor,
    boundary: Option<Descriptor>,
    dim: i32,
    file: Address,
    line: i32,
) {
    shift(
        result,
        array,
        by.read(),
        Incoming::Boundary(Descriptor::given(boundary)),
        dim,
        Source(file, line),
    );
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAEoshiftVector(
    result: Descriptor,
    array: Descriptor,
    mut by: i64,
    boundary: Option<Descriptor>,
    file: Address,
    line: i32,
) {
    let incoming = Incoming::Boundary(Descriptor::given(boundary));
    shift(result, array, as_array(&mut by), incoming, 1, Source(file, line));
}

fn transfer(result: Descriptor, value: &Array, mold: Descriptor, shape: &[usize], source: Source) {
    let (bits, converted) = (value.packed(source), Array::new(mold.element(), shape, source));
    let [held, wanted] = [&bits, &converted].map(|array| array.count() * array.element.size);
    converted.base.bytes_mut(wanted).fill(0);
    converted.base.copy_from(bits.base, held.min(wanted));
    bits.free();
    result.write(&converted);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranATransfer(
    result: Descriptor,
    value: Descriptor,
    mold: Descriptor,
    file: Address,
    line: i32,
) {
    let value = value.read();
    let length = (value.count() * value.element.size).div_ceil(mold.element().size.max(1));
    transfer(result, &value, mold, &[length][..mold.rank().min(1)], Source(file, line));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranATransferSize(
    result: Descriptor,
    value: Descriptor,
    mold: Descriptor,
    file: Address,
    line: i32,
    size: i64,
) {
    transfer(result, &value.read(), mold, &[extent(size)], Source(file, line));
}
