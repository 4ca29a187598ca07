//! Turns a bus error in a copy into a result. One comes from touching a mapped file past its end, and any process may
//! truncate a file at any time. The JVM recovers from one in its own code, but ends the process for one in ours.
//!
//! So while off-heap memory is being copied, and only then, `SIGBUS` has a handler in front of the JVM's. It resumes a
//! thread that is within [`attempt`] at that function's end, and passes every other signal on.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::{mem, ptr};

use parking_lot::Mutex;

/// Where a thread goes on after a bus error.
#[derive(Default)]
#[repr(C)]
struct Recovery {
    stack: usize,
    instruction: usize,
}

thread_local! {
    static RECOVERY: Cell<*const Recovery> = const { Cell::new(ptr::null()) };
    static HELPER_HAS_FAULTED: Cell<bool> = const { Cell::new(false) };
}

/// How many copies need the handler, and the action that it has displaced.
static INSTALLATION: Mutex<(usize, Option<libc::sigaction>)> = Mutex::new((0, None));

// What the handler needs of that action, since it may not take a lock.
static NEXT_HANDLER: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);
static NEXT_TAKES_INFO: AtomicBool = AtomicBool::new(false);

/// Returns whether `copy` ran to its end, along with all that it shared among the copying threads.
///
/// # Safety
/// Wherever `copy` touches the memory, it holds no lock and nothing that has a destructor.
pub unsafe fn without_bus_errors(copy: &mut dyn FnMut()) -> bool {
    let _handler = Handler::install();
    HELPER_HAS_FAULTED.set(false);
    // SAFETY: the caller's promise.
    unsafe { attempt(copy) && !HELPER_HAS_FAULTED.get() }
}

/// Whether this thread is within [`without_bus_errors`].
pub(crate) fn are_expected() -> bool {
    !RECOVERY.get().is_null()
}

/// Has this thread's copy fail, for a piece that has met a bus error.
pub(crate) fn note() {
    HELPER_HAS_FAULTED.set(true);
}

/// Returns false if `body` was left at a bus error.
///
/// # Safety
/// As for [`without_bus_errors`].
pub(crate) unsafe fn attempt(body: &mut dyn FnMut()) -> bool {
    extern "C" fn enter(body: &mut &mut dyn FnMut()) {
        body();
    }
    let (mut recovery, mut outcome) = (Recovery::default(), None);
    let recovery = &raw mut recovery;
    let outer = RECOVERY.replace(recovery);
    let mut body: &mut dyn FnMut() = &mut || outcome = Some(panic::catch_unwind(AssertUnwindSafe(&mut *body)));
    // SAFETY: the caller's promise.
    unsafe { machine::call(enter, &mut body, recovery) };
    RECOVERY.set(outer);
    outcome.map(|ended| ended.unwrap_or_else(|payload| panic::resume_unwind(payload))).is_some()
}

struct Handler;

impl Handler {
    fn install() -> Handler {
        let (users, displaced) = &mut *INSTALLATION.lock();
        *users += 1;
        if displaced.is_none() {
            let next = current_action();
            NEXT_HANDLER.store(next.sa_sigaction, Ordering::SeqCst);
            NEXT_TAKES_INFO.store(next.sa_flags & libc::SA_SIGINFO != 0, Ordering::SeqCst);
            let sa_flags = next.sa_flags & !libc::SA_RESETHAND | libc::SA_SIGINFO;
            set_action(&libc::sigaction { sa_sigaction: handle as *const () as usize, sa_flags, ..next });
            *displaced = Some(next);
        }
        Handler
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        let (users, displaced) = &mut *INSTALLATION.lock();
        *users -= 1;
        // A handler that has been put in front of this one passes signals on to it, so then it has to stay.
        if *users == 0 && current_action().sa_sigaction == handle as *const () as usize {
            displaced.take().inspect(set_action);
        }
    }
}

fn current_action() -> libc::sigaction {
    // SAFETY: zeros are a valid action, and the call only fills it in.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(libc::SIGBUS, ptr::null(), &mut action);
        action
    }
}

fn set_action(action: &libc::sigaction) {
    // SAFETY: the action is this module's, or one that was in force before.
    unsafe { libc::sigaction(libc::SIGBUS, action, ptr::null_mut()) };
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let next = NEXT_HANDLER.load(Ordering::SeqCst);
    // SAFETY: the kernel gave the arguments, a recovery lives while it is set, and the next handler has the type that
    // its flags say.
    unsafe {
        let is_fault = (*info).si_code > 0;
        if is_fault && let Some(recovery) = RECOVERY.get().as_ref() {
            machine::resume_at(recovery, &mut *context.cast());
        } else if next == libc::SIG_DFL || next == libc::SIG_IGN {
            libc::signal(signal, next);
            libc::raise(signal);
        } else if NEXT_TAKES_INFO.load(Ordering::SeqCst) {
            mem::transmute::<usize, extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void)>(next)(
                signal, info, context,
            );
        } else {
            mem::transmute::<usize, extern "C" fn(c_int)>(next)(signal);
        }
    }
}

/// The one architecture for which the library is built.
#[cfg(target_arch = "x86_64")]
mod machine {
    use super::Recovery;

    const DIRECTION_FLAG: i64 = 1 << 10;

    /// Calls `function`, having noted how to go on as if it had returned.
    ///
    /// # Safety
    /// `recovery` can be written.
    pub unsafe fn call<T>(function: extern "C" fn(&mut T), argument: &mut T, recovery: *mut Recovery) {
        // SAFETY: every register that the function should have preserved is either saved here or declared lost.
        unsafe {
            std::arch::asm!(
                "push rbx",
                "push rbp",
                "mov [rdx], rsp",
                "lea rax, [rip + 2f]",
                "mov [rdx + 8], rax",
                "call rsi",
                "2:",
                "sfence",
                "pop rbp",
                "pop rbx",
                in("rdi") argument,
                in("rsi") function,
                in("rdx") recovery,
                out("r12") _,
                out("r13") _,
                out("r14") _,
                out("r15") _,
                clobber_abi("C"),
            );
        }
    }

    pub fn resume_at(recovery: &Recovery, context: &mut libc::ucontext_t) {
        let registers = &mut context.uc_mcontext.gregs;
        registers[libc::REG_RSP as usize] = recovery.stack as i64;
        registers[libc::REG_RIP as usize] = recovery.instruction as i64;
        registers[libc::REG_EFL as usize] &= !DIRECTION_FLAG;
    }
}

/// A faulting copy ends the process here, as it would with no handler.
#[cfg(not(target_arch = "x86_64"))]
mod machine {
    use super::Recovery;

    pub unsafe fn call<T>(function: extern "C" fn(&mut T), argument: &mut T, _: *mut Recovery) {
        function(argument);
    }

    pub fn resume_at(_: &Recovery, _: &mut libc::ucontext_t) {
        std::process::abort();
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use std::slice;

    use super::*;
    use crate::parallel_copy::{self, Stores};

    #[test]
    fn a_copy_past_the_end_of_a_file_fails_and_the_handler_goes() {
        const BYTES: usize = 4 << 20;
        let before = current_action().sa_sigaction;
        // SAFETY: the mapping is this test's own, and is touched only where a bus error is expected.
        unsafe {
            let file = libc::memfd_create(c"short".as_ptr(), 0);
            assert_eq!(libc::ftruncate(file, BYTES as i64 / 2), 0);
            let start =
                libc::mmap(ptr::null_mut(), BYTES, libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED, file, 0);
            let (mapped, mut other) = (slice::from_raw_parts_mut(start.cast::<u8>(), BYTES), vec![7; BYTES]);
            for (range, fits) in [(0..BYTES, false), (0..BYTES / 2, true), (BYTES / 2 - 9..BYTES / 2 + 9, false)] {
                let (mapped, other) = (&mut mapped[range.clone()], &mut other[range]);
                for stores in [Stores::Cached, Stores::Streaming] {
                    assert_eq!(without_bus_errors(&mut || parallel_copy::copy(mapped, other, stores)), fits);
                    assert_eq!(without_bus_errors(&mut || parallel_copy::copy(other, mapped, stores)), fits);
                }
            }
            libc::munmap(start, BYTES);
            libc::close(file);
        }
        assert_eq!(current_action().sa_sigaction, before);
    }
}
