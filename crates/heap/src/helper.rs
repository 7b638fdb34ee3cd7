//! The thread that marks and sweeps while the program runs, and the work that it shares with the heap's own thread.
//!
//! It works in short turns, and hands back all that it has after each, so it can be stopped at once. It ends when it
//! has been idle for a while, and a heap works without it.

use crate::CellKind;
use crate::block::BlockTable;
use crate::marker::{Findings, Marker};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

/// The words of marking in a turn: about a tenth of a millisecond.
pub const TURN_WORDS: usize = 64 << 10;
const TURN_BLOCKS: usize = 128;
const MAX_BATCH: usize = 1024;
const LINGER: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Work {
    grey: Vec<Vec<u64>>,
    pub found: Findings,
    /// The highest block first.
    pub unswept: Vec<usize>,
    pub swept: Vec<usize>,
    /// The helper is in a turn.
    pub is_busy: bool,
    is_paused: bool,
    is_ending: bool,
    has_thread: bool,
}

impl Work {
    /// Takes a marker's grey cells, in batches, so that the other thread can have some.
    fn put_grey(&mut self, grey: &mut Vec<u64>) {
        let batch = grey.len().div_ceil(2).clamp(1, MAX_BATCH);
        self.grey.extend(grey.chunks(batch).map(<[u64]>::to_vec));
        grey.clear();
    }

    pub fn has_grey(&self) -> bool {
        !self.grey.is_empty()
    }

    pub fn take_unswept(&mut self) -> Vec<usize> {
        self.unswept.split_off(self.unswept.len().saturating_sub(TURN_BLOCKS))
    }
}

#[derive(Default)]
struct Shared {
    work: Mutex<Work>,
    has_work: Condvar,
    turn_ended: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Work> {
        self.work.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, table: BlockTable, kinds: &'static [CellKind; 256]) {
        let mut marker = Marker::new(table, kinds, false);
        let is_idle =
            |work: &mut Work| !work.is_ending && work.unswept.is_empty() && (work.is_paused || !work.has_grey());
        let mut work = self.lock();
        loop {
            work = self.has_work.wait_timeout_while(work, LINGER, is_idle).unwrap_or_else(PoisonError::into_inner).0;
            if work.is_ending || is_idle(&mut work) {
                work.has_thread = false;
                return;
            }
            let mut blocks = work.take_unswept();
            marker.grey.extend(work.grey.pop().unwrap_or_default());
            work.is_busy = true;
            drop(work);

            blocks.iter().for_each(|&block| crate::sweep::sweep_block(table, block));
            marker.drain(TURN_WORDS);

            work = self.lock();
            work.swept.append(&mut blocks);
            work.put_grey(&mut marker.grey);
            work.found.absorb(&mut marker.found);
            work.is_busy = false;
            self.turn_ended.notify_one();
        }
    }
}

#[derive(Default)]
pub struct Helper {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Helper {
    pub fn work(&self) -> MutexGuard<'_, Work> {
        self.shared.lock()
    }

    /// Has the thread look for work; starts it if need be. False if there is no thread to be had.
    pub fn wake(&mut self, table: BlockTable, kinds: &'static [CellKind; 256]) -> bool {
        let mut work = self.shared.lock();
        work.is_paused = false;
        if work.has_thread {
            self.shared.has_work.notify_one();
        } else if work.has_grey() || !work.unswept.is_empty() {
            let shared = self.shared.clone();
            let spawned =
                std::thread::Builder::new().name("collector".into()).spawn(move || shared.serve(table, kinds));
            self.thread = spawned.ok();
            work.has_thread = self.thread.is_some();
            return work.has_thread;
        }
        true
    }

    /// Waits while the helper is in a turn and `blocks` holds.
    pub fn wait(&self, blocks: impl Fn(&Work) -> bool) -> MutexGuard<'_, Work> {
        let waited = self.shared.turn_ended.wait_while(self.work(), |work| work.is_busy && blocks(work));
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    /// Stops the marking until the next [`Helper::wake`].
    pub fn pause(&self) {
        self.work().is_paused = true;
        drop(self.wait(|_| true));
    }

    /// Gives up the marker's grey cells, and takes the helper's findings.
    pub fn exchange(&self, marker: &mut Marker) {
        let mut work = self.work();
        work.put_grey(&mut marker.grey);
        marker.found.absorb(&mut work.found);
    }

    /// Gives the marker a batch of grey cells, if there is one; with `may_wait`, also if the helper's turn leaves one.
    pub fn take_grey(&self, marker: &mut Marker, may_wait: bool) {
        let mut work = self.wait(|work| may_wait && !work.has_grey() && work.found.for_owner.is_empty());
        marker.grey.extend(work.grey.pop().unwrap_or_default());
        marker.found.absorb(&mut work.found);
    }

    pub fn end(&mut self) {
        if let Some(thread) = self.thread.take() {
            self.work().is_ending = true;
            self.shared.has_work.notify_one();
            // The thread's own panic has been reported already.
            _ = thread.join();
        }
    }
}
