//! The threads that do a program's waiting. None exists until there is work.

use std::collections::VecDeque;
use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

const POOL_SIZE: usize = 4;

pub type Work = Box<dyn FnOnce() + Send>;

#[derive(Clone, Copy)]
pub enum Lane {
    /// For work that ends by itself.
    Pool,
    /// For a wait on a pipe or a process, which must not hold up the pool.
    Own,
}

struct Pool {
    queue: VecDeque<Work>,
    threads: usize,
    idle: usize,
}

static HAS_WORK: Condvar = Condvar::new();

fn pool() -> MutexGuard<'static, Pool> {
    static POOL: Mutex<Pool> = Mutex::new(Pool { queue: VecDeque::new(), threads: 0, idle: 0 });
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

fn next_work() -> Option<Work> {
    let mut pool = pool();
    pool.idle += 1;
    pool = HAS_WORK.wait_while(pool, |pool| pool.queue.is_empty()).ok()?;
    pool.idle -= 1;
    pool.queue.pop_front()
}

pub fn start(lane: Lane, work: Work) -> io::Result<()> {
    if let Lane::Own = lane {
        return std::thread::Builder::new().spawn(work).map(drop);
    }
    let mut pool = pool();
    if pool.queue.len() >= pool.idle && pool.threads < POOL_SIZE {
        std::thread::Builder::new().spawn(|| std::iter::from_fn(next_work).for_each(|work| work()))?;
        pool.threads += 1;
    }
    pool.queue.push_back(work);
    drop(pool);
    HAS_WORK.notify_one();
    Ok(())
}
