//! Catching a thread in the act. A timer's signal stops it anywhere, so that no function is favoured by where it polls.
//!
//! The handler follows no pointer but those between frames, each of which it checks against the stack's bounds, and it
//! allocates nothing. What it copies may be stale or half written: the profiler checks that on its own thread.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use propfan_vm::{Cx, FrameHeader};

const MAX_DEPTH: usize = 512;
const MAX_CATCHES: usize = 128;
/// How far up the native stack the return address of a helper's caller is looked for.
const SEARCHED_WORDS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Activity {
    #[default]
    Running,
    Collecting,
    Idle,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RawFrame {
    pub callee: u64,
    pub site: u32,
}

/// What `count` signals in a row found.
#[derive(Clone)]
pub struct Catch {
    pub first: Instant,
    pub last: Instant,
    pub count: u32,
    pub activity: Activity,
    /// Where generated code was running, or else seems to be waiting for a helper.
    pub address: Option<usize>,
    /// A range of [`Trap::frames`], innermost first.
    pub frames: Range<usize>,
}

/// What the handler and the profiler share.
pub struct Trap {
    /// The addresses of two fields of the context.
    current_frame: usize,
    stack_limit: usize,
    stack: Range<usize>,
    native_stack: Range<usize>,
    /// The end of each piece of generated code, by its start.
    pub code: BTreeMap<usize, usize>,
    pub activity: Activity,
    pub catches: Vec<Catch>,
    pub frames: Vec<RawFrame>,
}

impl Trap {
    fn is_generated(&self, address: usize) -> bool {
        self.code.range(..=address).next_back().is_some_and(|(_, &end)| address < end)
    }

    /// An address within the call of the nearest return address into generated code. It may be a stale one.
    pub fn nearest_call(&self, stack_pointer: usize) -> Option<usize> {
        let bounds = *self.code.first_key_value()?.0..*self.code.last_key_value()?.1;
        let stack = self.native_stack.contains(&stack_pointer).then_some(stack_pointer & !7..self.native_stack.end)?;
        // SAFETY: this part of this thread's stack is in use.
        let words = stack.step_by(8).take(SEARCHED_WORDS).map(|at| unsafe { (at as *const usize).read_volatile() });
        words.filter(|word| bounds.contains(word)).map(|word| word - 1).find(|&address| self.is_generated(address))
    }

    fn catch(&mut self, instruction: usize, stack_pointer: usize, frame_register: usize) {
        let (now, start, is_generated) = (Instant::now(), self.frames.len(), self.is_generated(instruction));
        // SAFETY: a trap is emptied before its context is freed.
        let current = unsafe { (self.current_frame as *const usize).read_volatile() };
        let mut frame = if is_generated { frame_register } else { current };
        let (mut lowest, end) = (self.stack.start, (start + MAX_DEPTH).min(self.frames.capacity()));
        while self.frames.len() < end
            && frame.is_multiple_of(8)
            && (lowest..=self.stack.end - size_of::<FrameHeader>()).contains(&frame)
        {
            // SAFETY: the header lies in the stack's mapping, and any bits are a word.
            let word = |offset: usize| unsafe { ((frame + offset) as *const u64).read_volatile() };
            let site = (word(std::mem::offset_of!(FrameHeader, site) - 4) >> 32) as u32;
            self.frames.push(RawFrame { callee: word(std::mem::offset_of!(FrameHeader, callee)), site });
            (lowest, frame) = (frame + 8, word(std::mem::offset_of!(FrameHeader, caller)) as usize);
        }
        let address = if is_generated { Some(instruction) } else { self.nearest_call(stack_pointer) };
        let is_full = self.catches.len() == MAX_CATCHES || end - start < MAX_DEPTH;
        let is_same = |last: &Catch| {
            (last.activity, last.address) == (self.activity, address)
                && self.frames[last.frames.clone()] == self.frames[start..]
        };
        if let Some(last) = self.catches.last_mut().filter(|last| is_full || is_same(last)) {
            (last.last, last.count) = (now, last.count + 1);
            return self.frames.truncate(start);
        }
        let (activity, frames) = (self.activity, start..self.frames.len());
        self.catches.push(Catch { first: now, last: now, count: 1, activity, address, frames });
        if self.catches.len() > MAX_CATCHES / 4 || self.frames.len() > self.frames.capacity() / 4 {
            // SAFETY: as above. This is what `Interrupter::wake` does, without its lock.
            unsafe { &*(self.stack_limit as *const AtomicUsize) }.store(usize::MAX, Relaxed);
        }
    }
}

/// It is never freed, since a signal may still be on its way when the timer is gone.
type Slot = Mutex<Option<Box<Trap>>>;

pub struct Sampler {
    slot: &'static Slot,
    interval: Duration,
    timer: Option<system::Timer>,
}

impl Sampler {
    pub fn start(cx: &Cx, interval: Duration) -> io::Result<Sampler> {
        let trap = Trap {
            current_frame: &raw const cx.frame as usize,
            stack_limit: &raw const cx.stack_limit as usize,
            stack: cx.stack_range(),
            native_stack: propfan_heap::native_stack_bounds(),
            code: BTreeMap::new(),
            activity: Activity::Running,
            catches: Vec::with_capacity(MAX_CATCHES),
            frames: Vec::with_capacity(16 * MAX_DEPTH),
        };
        let slot = Box::leak(Box::new(Mutex::new(Some(Box::new(trap)))));
        Ok(Sampler { timer: Some(system::Timer::start(slot, interval)?), slot, interval })
    }

    /// A signal that comes meanwhile is lost.
    pub fn with_trap<R>(&self, work: impl FnOnce(&mut Trap) -> R) -> R {
        work(self.slot.lock().unwrap_or_else(PoisonError::into_inner).as_mut().expect("only a drop empties the slot"))
    }

    /// Goes with a runtime that has moved to the calling thread.
    pub fn follow(&mut self) {
        let stack = propfan_heap::native_stack_bounds();
        if self.with_trap(|trap| std::mem::replace(&mut trap.native_stack, stack.clone())) != stack {
            self.timer = system::Timer::start(self.slot, self.interval).ok();
        }
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        *self.slot.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

#[cfg(target_os = "linux")]
mod system {
    use super::{Duration, Slot, io};

    pub struct Timer(libc::timer_t);

    /// The instruction and stack pointers, and the first register that calls preserve: generated code's frame.
    fn registers(machine: &libc::mcontext_t) -> [usize; 3] {
        #[cfg(target_arch = "x86_64")]
        let registers = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBX].map(|name| machine.gregs[name as usize]);
        #[cfg(target_arch = "aarch64")]
        let registers = [machine.pc, machine.sp, machine.regs[19]];
        registers.map(|value| value as usize)
    }

    extern "C" fn on_signal(_: i32, info: *mut libc::siginfo_t, context: *mut libc::c_void) {
        // SAFETY: the kernel passes both, and a timer's value for this signal is a slot that is never freed.
        unsafe {
            if (*info).si_code == libc::SI_TIMER
                && let Ok(mut slot) = (*(*info).si_value().sival_ptr.cast::<Slot>()).try_lock()
                && let Some(trap) = &mut *slot
            {
                let [instruction, stack, frame] = registers(&(*context.cast::<libc::ucontext_t>()).uc_mcontext);
                trap.catch(instruction, stack, frame);
            }
        }
    }

    impl Timer {
        /// It signals the calling thread.
        pub fn start(slot: &'static Slot, interval: Duration) -> io::Result<Timer> {
            let check = |status: i32| if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
            let period = libc::timespec { tv_sec: interval.as_secs() as _, tv_nsec: interval.subsec_nanos().into() };
            // Other profilers in the process are likely to own SIGPROF.
            let signal = libc::SIGRTMIN() + 9;
            // SAFETY: zeros are valid for these structures, and the handler does only what a handler may.
            unsafe {
                let (mut action, mut event, mut id): (libc::sigaction, libc::sigevent, _) = std::mem::zeroed();
                (action.sa_sigaction, action.sa_flags) =
                    (on_signal as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
                check(libc::sigaction(signal, &action, std::ptr::null_mut()))?;
                (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, signal);
                event.sigev_notify_thread_id = libc::gettid();
                event.sigev_value.sival_ptr = std::ptr::from_ref(slot).cast_mut().cast();
                check(libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut id))?;
                let (timer, schedule) = (Timer(id), libc::itimerspec { it_interval: period, it_value: period });
                check(libc::timer_settime(id, 0, &schedule, std::ptr::null_mut())).map(|()| timer)
            }
        }
    }

    impl Drop for Timer {
        fn drop(&mut self) {
            // SAFETY: the timer exists, and is deleted once.
            unsafe { libc::timer_delete(self.0) };
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Duration, Slot, io};

    pub struct Timer;

    impl Timer {
        pub fn start(_: &'static Slot, _: Duration) -> io::Result<Timer> {
            Err(io::Error::new(io::ErrorKind::Unsupported, "sampling needs Linux"))
        }
    }
}
