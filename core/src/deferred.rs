//! A value that is read from its stored bytes when it is first needed.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

pub struct Deferred<T> {
    value: OnceLock<T>,
    stored: &'static [u8],
    read: fn(&'static [u8]) -> T,
}

impl<T> Deferred<T> {
    pub fn new(stored: &'static [u8], read: fn(&'static [u8]) -> T) -> Self {
        Self { value: OnceLock::new(), stored, read }
    }
}

impl<T> From<T> for Deferred<T> {
    fn from(value: T) -> Self {
        Self { value: value.into(), stored: &[], read: |_| unreachable!("it has its value") }
    }
}

impl<T> Deref for Deferred<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value.get_or_init(|| (self.read)(self.stored))
    }
}

impl<T: fmt::Debug> fmt::Debug for Deferred<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, out)
    }
}
