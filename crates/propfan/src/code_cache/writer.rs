//! Writes a program's next file of bytecode, on a thread of its own, while the program runs.

use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use propfan_bytecode::Record;
use propfan_cache::{Folder, Key, Pack, PackWriter};
use rustc_hash::FxHashSet;

/// Nothing is written until this much source, and a byte for every hundred of the previous file, has been compiled.
const MIN_SOURCE_BYTES: usize = 8 << 10;
/// A source is dropped once the file has been written this often without it.
const MAX_AGE: u32 = 4;
const ROUND: Duration = Duration::from_millis(10);
/// After this many rounds with nothing to do, the thread ends.
const IDLE_ROUNDS: u32 = 20;

#[derive(Default)]
struct Queue {
    waiting: Vec<(Key, Record)>,
    used: FxHashSet<Key>,
    source_bytes: usize,
    is_worthwhile: bool,
    has_thread: bool,
    is_closed: bool,
}

pub(super) struct Writer {
    folder: Folder,
    name: Key,
    previous: OnceLock<Option<Pack>>,
    queue: Mutex<Queue>,
    /// Made on first use. After an error, nothing more is written. It is locked before the queue.
    file: Mutex<Option<io::Result<PackWriter>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Writer {
    pub fn new(folder: Folder, name: Key) -> Arc<Writer> {
        Arc::new(Writer { folder, name, previous: OnceLock::new(), queue: Mutex::default(), file: Mutex::default() })
    }

    pub fn previous(&self) -> Option<&Pack> {
        self.previous.get_or_init(|| self.folder.read(self.name)).as_ref()
    }

    pub fn note_used(&self, source: Key) {
        lock(&self.queue).used.insert(source);
    }

    pub fn add(self: &Arc<Self>, source: Key, record: Record) {
        let mut queue = lock(&self.queue);
        if queue.is_closed {
            return;
        }
        queue.source_bytes += record.source_bytes();
        queue.waiting.push((source, record));
        queue.is_worthwhile = queue.source_bytes > MIN_SOURCE_BYTES + self.previous().map_or(0, Pack::bytes) / 100;
        if queue.is_worthwhile && !queue.has_thread {
            let writer = self.clone();
            queue.has_thread = std::thread::Builder::new().name("cache".into()).spawn(move || writer.serve()).is_ok();
        }
    }

    fn serve(&self) {
        let mut idle_rounds = 0;
        loop {
            std::thread::sleep(ROUND);
            let (mut file, mut queue) = (lock(&self.file), lock(&self.queue));
            idle_rounds = if queue.waiting.is_empty() { idle_rounds + 1 } else { 0 };
            if queue.is_closed || idle_rounds == IDLE_ROUNDS {
                queue.has_thread = false;
                return;
            }
            let records = std::mem::take(&mut queue.waiting);
            drop(queue);
            self.write(&mut file, records);
        }
    }

    /// A new file with the previous one's records.
    fn start_file(&self) -> io::Result<PackWriter> {
        let mut file = self.folder.write(self.name)?;
        let Some(previous) = self.previous() else { return Ok(file) };
        for entry in previous.entries().iter().filter(|entry| entry.age < MAX_AGE) {
            previous.record(entry).map_or(Ok(()), |record| file.add(entry.group, entry.item, entry.age + 1, record))?;
        }
        Ok(file)
    }

    fn write(&self, file: &mut Option<io::Result<PackWriter>>, records: Vec<(Key, Record)>) {
        let file = file.get_or_insert_with(|| self.start_file());
        for (source, record) in records {
            let (Ok(open), position) = (&mut *file, record.position) else { return };
            match record.encode().map(|bytes| open.add(source, position, 0, &bytes)) {
                Some(Err(error)) if error.kind() != ErrorKind::FileTooLarge => *file = Err(error),
                _ => {}
            }
        }
    }

    pub fn close(&self) {
        let mut file = lock(&self.file);
        let queue = std::mem::replace(&mut *lock(&self.queue), Queue { is_closed: true, ..Queue::default() });
        if queue.is_worthwhile {
            self.write(&mut file, queue.waiting);
        }
        if let Some(Ok(mut file)) = file.take() {
            file.renew(|source| queue.used.contains(&source));
            _ = file.commit();
        }
    }
}
