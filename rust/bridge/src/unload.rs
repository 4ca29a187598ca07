//! Gives back what outlives executors, once the class loader that loaded this copy of the library has been collected.

use std::ffi::c_void;
use std::panic;

use jni::sys::JavaVM;

use crate::{compile, programs};

#[unsafe(no_mangle)] // SAFETY: the JVM looks this name up in each library by its handle, so it cannot clash.
extern "system" fn JNI_OnUnload(_: *mut JavaVM, _: *mut c_void) {
    let _nobody_to_tell = panic::catch_unwind(|| {
        programs::clear();
        compile::forget_forecasters();
        cortado_runtime::release_shared();
    });
}
