//! Namelist input and output.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::error::{Result, error, shown};
use super::items::for_each_scalar;
use super::list_input::{ListInput, skip_blanks};
use super::list_output;
use super::modes::Modes;
use super::record::Records;
use crate::abi::{Address, Array, Category, Component, Descriptor, Dimension};

/// A NAMELIST group as flang lays it out.
#[repr(C)]
pub struct Group {
    name: Address,
    count: u64,
    members: Address,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Member {
    name: Address,
    object: Descriptor,
}

impl Group {
    fn members(&self) -> impl Iterator<Item = Member> {
        (0..self.count as usize).map(|index| self.members.plus(index * size_of::<Member>()).read())
    }
}

fn upper(name: &[u8]) -> String {
    shown(name).to_ascii_uppercase()
}

/// The components of a type, with those of its parent in place of the parent.
fn components(array: &Array, object: Address) -> Vec<(&'static Component, Array)> {
    let Some(derived) = array.element.derived else { return Vec::new() };
    let mut all: Vec<_> = derived.components().iter().map(|it| (it, it.data(object))).collect();
    if derived.has_parent {
        all.splice(..1, components(&all[0].1, object));
    }
    all
}

/// The subscripts of an element, such as `(1,2)`. A scalar has none.
fn subscripts(array: &Array, mut index: usize) -> String {
    let each = array.dimensions.iter().map(|dimension| {
        let subscript = dimension.lower + (index % dimension.extent) as i64;
        index /= dimension.extent;
        format!("{subscript}")
    });
    let list = each.collect::<Vec<_>>().join(",");
    if list.is_empty() { list } else { format!("({list})") }
}

fn write_object(name: &str, array: &Array, records: &mut Records) -> Result {
    if array.element.derived.is_some() {
        for (index, object) in array.addresses().enumerate() {
            for (component, data) in components(array, object) {
                let name =
                    format!("{name}{}%{}", subscripts(array, index), upper(component.name()));
                write_object(&name, &data, records)?;
            }
        }
        return Ok(());
    }
    records.put(format!(" {name}=").as_bytes())?;
    let modes = Modes { delimiter: records.modes.delimiter.or(Some(b'"')), ..records.modes };
    let mut values = array.scalars().peekable();
    while let Some(value) = values.next() {
        let run =
            1 + core::iter::from_fn(|| values.next_if(|it| it.bytes() == value.bytes())).count();
        let count = if run > 1 { format!(" {run}*") } else { String::new() };
        let mut field = list_output::field(value, &modes)?;
        // As in gfortran, integers stand at the left of their fields.
        let blanks = field.len() - field.trim_ascii_start().len();
        if value.category == Category::Integer {
            field.rotate_left(blanks);
        } else if run > 1 {
            field.drain(..blanks);
        }
        let text = [count.as_bytes(), &field, &[modes.separator()]].concat();
        if records.position + text.len() > records.limit() {
            records.advance()?;
        }
        records.put(&text)?;
    }
    records.next_line()
}

pub fn write(group: &Group, records: &mut Records) -> Result {
    records.put(format!("&{}", upper(group.name.c_string())).as_bytes())?;
    records.next_line()?;
    for member in group.members() {
        write_object(&upper(member.name.c_string()), &member.object.read(), records)?;
    }
    records.put(b" /")
}

/// Narrows one dimension to a subscript or a triplet. `None` if it is wrong or out of bounds.
fn select(array: &mut Array, axis: usize, text: &str) -> Option<()> {
    let Dimension { lower, extent, stride } = *array.dimensions.get(axis)?;
    let upper = lower + extent as i64 - 1;
    let mut parts = text.split(':');
    let number =
        |text: &str, default| if text.is_empty() { Some(default) } else { text.parse().ok() };
    let first = number(parts.next()?, lower)?;
    let last = parts.next().map_or(Some(first), |text| number(text, upper))?;
    let step = parts.next().map_or(Some(1), |text| number(text, 1))?;
    if ![first, last].iter().all(|subscript| (lower..=upper).contains(subscript)) {
        return None;
    }
    let extent = ((last - first).checked_add(step)?.checked_div(step)?).max(0) as usize;
    array.base = array.base.offset((first - lower) as isize * stride);
    array.dimensions[axis] =
        Dimension { lower, extent, stride: stride.wrapping_mul(step as isize) };
    Some(())
}

/// Applies a parenthesized list: the subscripts of an array, or else a substring range.
fn qualify(array: &mut Array, list: &str, is_substring: bool) -> Option<()> {
    if !is_substring {
        let whole = list.split(',').count() == array.rank();
        return list
            .split(',')
            .enumerate()
            .try_for_each(|(axis, it)| select(array, axis, it))
            .filter(|()| whole);
    }
    let mut characters = Array::scalar(array.base, array.element);
    characters.dimensions.push(Dimension { lower: 1, extent: array.element.size, stride: 1 });
    select(&mut characters, 0, list).filter(|()| array.element.category == Category::Character)?;
    (array.base, array.element.size) = (characters.base, characters.count());
    Some(())
}

/// The object that a designator such as `a(2)%b(1:3)`, in lower case and without blanks, names.
fn resolve(group: &Group, designator: &str) -> Option<Array> {
    let mut found: Option<Array> = None;
    for part in designator.split('%') {
        let mut pieces = part.split('(');
        let name = pieces.next()?.as_bytes();
        let (mut array, outer) = match found {
            None => {
                (group.members().find(|it| it.name.c_string() == name)?.object.read(), Vec::new())
            }
            Some(parent) => {
                let all = components(&parent, parent.base);
                (all.into_iter().find(|it| it.0.name() == name)?.1, parent.dimensions)
            }
        };
        // As in gfortran, values may run on from an element: `a(2,3)` stands for `a(2:,3:)`.
        let runs_on = !part.contains(':') && designator.ends_with(part);
        for (index, list) in pieces.enumerate() {
            let (list, is_substring) = (list.strip_suffix(')')?, index > 0 || array.rank() == 0);
            if runs_on && !is_substring {
                qualify(&mut array, &(list.replace(',', ":,") + ":"), false)?;
            } else {
                qualify(&mut array, list, is_substring)?;
            }
        }
        array.dimensions.extend(outer);
        found = Some(array);
    }
    found
}

/// Moves past the next `&name` of the group.
fn find_group(name: &[u8], records: &mut Records) -> Result {
    loop {
        let opens = matches!(skip_blanks(records, true)?, b'&' | b'$');
        let mut words = records.rest()?[1..].split(|&it| !it.is_ascii_alphanumeric() && it != b'_');
        if opens && words.next().is_some_and(|word| word.eq_ignore_ascii_case(name)) {
            return Ok(records.position += 1 + name.len());
        }
        records.advance()?;
    }
}

pub fn read(group: &Group, records: &mut Records) -> Result {
    let name = group.name.c_string();
    find_group(name, records)?;
    loop {
        match skip_blanks(records, true)? {
            b'/' | b'&' | b'$' => return Ok(()),
            b',' | b';' => records.position += 1,
            _ => {
                let rest = records.rest()?;
                let text = rest.split(|byte| b"=!".contains(byte)).next().unwrap_or_default();
                let designator = shown(text).to_ascii_lowercase().replace([' ', '\t'], "");
                let Some(object) = resolve(group, &designator) else {
                    let (text, name) = (shown(text.trim_ascii()), shown(name));
                    return error!("'{text}' is not in the namelist {name}");
                };
                records.position += text.len();
                if skip_blanks(records, true)? != b'=' {
                    return error!("'{designator}' is not followed by '='");
                }
                records.position += 1;
                let mut values = ListInput::for_namelist();
                for_each_scalar(&object, &mut |item| values.read(item, records))?;
            }
        }
    }
}
