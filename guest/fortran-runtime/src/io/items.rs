//! The expansion of an item of an input or output list into values of intrinsic types.

use super::error::{Result, error};
use crate::abi::{Array, Category, Genre, Scalar};

/// Visits the elements in order, and for a derived type the components of each.
pub fn for_each_scalar(array: &Array, visit: &mut dyn FnMut(Scalar) -> Result) -> Result {
    if array.base.is_null() && array.count() * array.element.size > 0 {
        return error!("an item is not allocated");
    }
    let Some(derived) = array.element.derived else {
        if array.element.category >= Category::Derived {
            return error!("an item has a type that cannot be transferred");
        }
        return array.scalars().try_for_each(visit);
    };
    for object in array.addresses() {
        for component in derived.components() {
            if component.genre() != Genre::Data {
                return error!("an item has a pointer or allocatable component");
            }
            for_each_scalar(&component.data(object), visit)?;
        }
    }
    Ok(())
}
