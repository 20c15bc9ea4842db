//! Spreads work over threads, and takes its results in order on the calling one.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::thread::{Builder, scope};

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// How many items may be under way for each thread, so that a long one does not leave the others idle.
const AHEAD: usize = 32;

/// Gives `take` each item with what `work` has made of it, up to the first error. Only `work` runs on other threads, and
/// only if there are to be several and they can be started.
pub fn in_order<I: Send, T: Send, E>(
    threads: usize,
    items: impl Iterator<Item = Result<I, E>>,
    work: impl Fn(&I) -> T + Sync,
    mut take: impl FnMut(&I, T),
) -> Result<(), E> {
    let (orders, queue) = channel::<(I, SyncSender<(I, T)>)>();
    let queue = Mutex::new(queue);
    let serve = || {
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).recv();
        while let Ok((item, answer)) = next() {
            let made = work(&item);
            // Nobody waits for it after an error.
            _ = answer.send((item, made));
        }
    };
    scope(|scope| {
        // The threads end when this does.
        let orders = orders;
        let start =
            |_: &usize| threads > 1 && Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, serve).is_ok();
        let started = (0..threads).take_while(start).count();
        if started == 0 {
            for item in items {
                let item = item?;
                take(&item, work(&item));
            }
            return Ok(());
        }
        let (mut items, mut answers) = (items.fuse(), VecDeque::<Receiver<(I, T)>>::new());
        loop {
            for item in items.by_ref().take(AHEAD * started - answers.len()) {
                let (answer, receiver) = sync_channel(1);
                _ = orders.send((item?, answer));
                answers.push_back(receiver);
            }
            // If there is no answer, its thread has panicked, which the scope passes on.
            let Some(Ok((item, made))) = answers.pop_front().map(|answer| answer.recv()) else { return Ok(()) };
            take(&item, made);
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_up_to_an_error() {
        for threads in [0, 1, 2, 7] {
            let mut taken = Vec::new();
            let outcome =
                in_order(threads, (0..500).map(Ok::<u32, ()>), |it| it * it, |it, made| taken.push((*it, made)));
            assert!(outcome.is_ok() && taken.into_iter().eq((0..500).map(|it| (it, it * it))));
            let faulty = (0..500).map(|it| if it % 300 == 299 { Err(it) } else { Ok(it) });
            assert_eq!(in_order(threads, faulty, |it| *it, |_, made| assert!(made < 299)), Err(299));
        }
    }

    #[test]
    #[should_panic(expected = "a scoped thread panicked")]
    fn a_panic_reaches_the_caller() {
        _ = in_order(2, (0..500).map(Ok::<u32, ()>), |it| assert!(*it < 100), |_, ()| {});
    }
}
