//! Lets a thread give up work that has become too large, from however deep inside it.
//!
//! Whatever builds or evaluates terms reports its work with [`spend`]. Now and then that asks the watch of the
//! enclosing [`within`], and unwinds to it if the watch objects. Outside `within` nothing happens.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The steps between two questions to the watch.
const INTERVAL: usize = 4096;

/// Says why the work must stop, if it must.
type Watch = Box<dyn FnMut() -> Option<String>>;

struct Exhausted(String);

thread_local! {
    static STEPS_LEFT: Cell<usize> = const { Cell::new(INTERVAL) };
    static SHIELDS: Cell<usize> = const { Cell::new(0) };
    static WATCH: RefCell<Option<Watch>> = const { RefCell::new(None) };
}

/// While one lives, its thread is not stopped. Tables that other threads share are built under one.
pub struct Shield(());

impl Shield {
    pub fn raise() -> Self {
        SHIELDS.set(SHIELDS.get() + 1);
        Self(())
    }
}

impl Drop for Shield {
    fn drop(&mut self) {
        SHIELDS.set(SHIELDS.get() - 1);
    }
}

#[inline]
pub fn spend(steps: usize) {
    match STEPS_LEFT.get().checked_sub(steps) {
        Some(left) => STEPS_LEFT.set(left),
        None => ask_watch(),
    }
}

#[cold]
fn ask_watch() {
    STEPS_LEFT.set(INTERVAL);
    if cfg!(panic = "unwind")
        && SHIELDS.get() == 0
        && let Some(reason) = WATCH.with_borrow_mut(|watch| watch.as_mut()?())
    {
        resume_unwind(Box::new(Exhausted(reason)));
    }
}

/// The result of `work`, or the reason that `watch` gave for stopping it. Nothing that `work` changes is to be read
/// after it is stopped.
pub fn within<T>(watch: impl FnMut() -> Option<String> + 'static, work: impl FnOnce() -> T) -> Result<T, String> {
    let outer = WATCH.replace(Some(Box::new(watch)));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    WATCH.set(outer);
    outcome.map_err(|payload| match payload.downcast::<Exhausted>() {
        Ok(exhausted) => exhausted.0,
        Err(panic) => resume_unwind(panic),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stop() -> Option<String> {
        Some("enough".to_string())
    }

    #[test]
    fn work_is_stopped_only_inside_and_unshielded() {
        assert_eq!(within(stop, || spend(INTERVAL + 1)), Err("enough".to_string()));
        assert_eq!(within(|| None, || spend(INTERVAL + 1)), Ok(()));
        let shielded = || {
            let _shield = Shield::raise();
            spend(INTERVAL + 1);
        };
        assert_eq!(within(stop, shielded), Ok(()));
        spend(INTERVAL + 1);
    }

    #[test]
    fn a_panic_is_not_taken_for_exhaustion() {
        assert!(catch_unwind(|| within(stop, || panic!("a fault"))).is_err());
    }
}
