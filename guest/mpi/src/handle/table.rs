//! The objects that stand behind the handles of one kind.

use alloc::vec::Vec;
use core::cell::{RefCell, RefMut};
use core::marker::PhantomData;

use super::history::{self, Origin, index, invalid, issue, retire};
use super::kinds::Handle;
use crate::edge::frame;
use crate::edge::global::Global;
use crate::errors::Result;

/// The objects of one kind, for a `static`. Each kind has exactly one table, and what is left in it
/// at the end is reported as a leak under `--check`.
pub struct Table<H, T> {
    places: Global<RefCell<Vec<Place<T>>>>,
    handle: PhantomData<H>,
}

/// An object with the handle that names it.
type Place<T> = Option<(u32, T)>;

impl<H: Handle, T> Table<H, T> {
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Table { places: Global(RefCell::new(Vec::new())), handle: PhantomData }
    }

    #[inline(never)]
    pub fn insert(&self, object: T) -> Result<H> {
        let handle = self.insert_with((frame::procedure(), frame::site()), || object);
        handle.ok_or_else(|| history::exhausted(H::KIND))
    }

    /// As `insert`, for a fast path: the object is made in its place, and only if there is room.
    /// `make` must not use this table.
    #[inline(always)]
    pub fn insert_with(&self, origin: Origin, make: impl FnOnce() -> T) -> Option<H> {
        #[cold]
        fn grow<T>(places: &mut Vec<Place<T>>) {
            places.push(None);
        }
        let handle = issue(H::KIND, origin)?;
        let mut places = self.places.borrow_mut();
        if index(handle) == places.len() {
            grow(&mut places);
        }
        let place = &mut places[index(handle)];
        // It is empty, so there is nothing to drop.
        core::mem::forget(place.replace((handle, make())));
        Some(H::from_raw(handle))
    }

    /// The object, without the cost of an error if there is none.
    #[inline]
    pub fn find(&self, handle: H) -> Option<T>
    where
        T: Clone,
    {
        self.visit(handle, |object| object.clone())
    }

    #[inline]
    pub fn contains(&self, handle: H) -> bool {
        self.visit(handle, |_| ()).is_some()
    }

    #[inline]
    pub fn get(&self, handle: H) -> Result<T>
    where
        T: Clone,
    {
        self.update(handle, |object| object.clone())
    }

    /// Reads or changes the object in place. `change` must not use this table.
    #[inline]
    pub fn update<R>(&self, handle: H, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        self.visit(handle, change).ok_or_else(|| invalid(H::KIND, handle.raw()))
    }

    /// As `update`, without the cost of an error if there is no object.
    #[inline(always)]
    pub fn visit<R>(&self, handle: H, change: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.borrow(handle).map(|mut object| change(&mut object))
    }

    /// Nothing else may use this table while the object is borrowed.
    #[inline(always)]
    pub fn borrow(&self, handle: H) -> Option<RefMut<'_, T>> {
        let found = RefMut::filter_map(self.places.borrow_mut(), |places| {
            match places.get_mut(index(handle.raw())) {
                Some(Some((owner, object))) if *owner == handle.raw() => Some(object),
                _ => None,
            }
        });
        found.ok()
    }

    pub fn remove(&self, handle: H) -> Result<T> {
        self.take(handle).ok_or_else(|| invalid(H::KIND, handle.raw()))
    }

    /// As `remove`, without the cost of an error if there is no object.
    #[inline(never)]
    pub fn take(&self, handle: H) -> Option<T> {
        self.take_if(handle, |_| true)
    }

    /// As `take`, for a fast path, and only if the object is `wanted`.
    #[inline(always)]
    pub fn take_if(&self, handle: H, wanted: impl FnOnce(&T) -> bool) -> Option<T> {
        let named = |entry: &mut (u32, T)| entry.0 == handle.raw() && wanted(&entry.1);
        let (_, object) = self.places.borrow_mut().get_mut(index(handle.raw()))?.take_if(named)?;
        retire(H::KIND, handle.raw());
        Some(object)
    }

    /// Keeps a handle valid, but out of leak reports.
    pub fn exempt(&self, handle: H) {
        if self.contains(handle) {
            history::exempt(H::KIND, handle.raw());
        }
    }
}
