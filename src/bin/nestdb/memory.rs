//! The allocator. When memory runs out, the process says so and exits with 1, and does not abort.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::io::{self, Write};
use std::sync::Once;

use libmimalloc_sys::{mi_malloc, mi_option_set_default, mi_option_t, mi_realloc, mi_zalloc};
use mimalloc::MiMalloc;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

thread_local! {
    /// Set while the thread allocates only in ways that can report a failure.
    pub static IS_FALLIBLE: Cell<bool> = const { Cell::new(false) };
}

/// How long the language server [keeps freed memory](keep_freed): longer than a large edit takes. With
/// more, each of its idle threads would hold megabytes.
#[cfg(feature = "lsp")]
pub const SERVER_MILLISECONDS: u16 = 50;

struct Allocator;

/// Every block has this alignment, and asking for none takes half the instructions.
const WORD: usize = size_of::<usize>();

#[allow(unsafe_code)]
// SAFETY: Each method hands its arguments on to an allocator with the same contract.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(match layout.align() {
            ..=WORD => unsafe { mi_malloc(layout.size()) }.cast(),
            _ => unsafe { MiMalloc.alloc(layout) },
        })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(match layout.align() {
            ..=WORD => unsafe { mi_zalloc(layout.size()) }.cast(),
            _ => unsafe { MiMalloc.alloc_zeroed(layout) },
        })
    }

    #[inline]
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(match layout.align() {
            ..=WORD => unsafe { mi_realloc(old.cast(), size) }.cast(),
            _ => unsafe { MiMalloc.realloc(old, layout, size) },
        })
    }

    #[inline]
    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(old, layout) }
    }
}

/// Hands freed memory back to the system only after some `milliseconds`, and that of whole arenas after ten
/// times as many. A large edit frees much and the next needs as much, and fresh pages are slow.
///
/// It must be called before other threads start. A delay that the environment sets stays.
#[allow(unsafe_code)]
pub fn keep_freed(milliseconds: u16) {
    // The bindings have no name for this option of mimalloc 2.
    const PURGE_DELAY: mi_option_t = 15;
    // SAFETY: It only stores a number, and no other thread allocates yet.
    unsafe { mi_option_set_default(PURGE_DELAY, milliseconds.into()) }
}

#[inline]
fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        exit_unless_fallible();
    }
    memory
}

#[cold]
fn exit_unless_fallible() {
    static EXIT: Once = Once::new();
    // With the flag set, an allocation that fails on the way out does not come here again.
    if !IS_FALLIBLE.replace(true) {
        EXIT.call_once(|| {
            let _ =
                io::stderr().write_all(b"error[out-of-memory]: the process ran out of memory\n");
            std::process::exit(1);
        });
    }
}
