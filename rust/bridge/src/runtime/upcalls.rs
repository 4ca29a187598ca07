//! Calls Java from within the runtime. What Java throws is put aside, since the entry point still has its reply to
//! write, and is thrown again as that returns.

use std::cell::RefCell;
use std::ffi::CStr;

use cortado_runtime as runtime;
use jni::objects::{JObject, JThrowable};
use jni::refs::Global;
use jni::strings::JNIStr;
use jni::{Env, EnvUnowned, Outcome, jni_sig, sys};

/// Enough for a call's buffers, class and exception.
const LOCAL_REFERENCES: usize = 8;

thread_local! {
    static THROWN: RefCell<Option<Global<JThrowable<'static>>>> = const { RefCell::new(None) };
}

/// Throws what was last put aside on this thread, and returns whether there was anything.
pub fn rethrow(env: &mut Env) -> bool {
    THROWN.take().map(|thrown| env.throw(&thrown)).is_some()
}

/// Drops what was last put aside on this thread if it is of this class, and returns whether it was.
pub(super) fn catch(env: &mut Env, class: &JNIStr) -> jni::errors::Result<bool> {
    let is_caught =
        THROWN.with_borrow(|thrown| thrown.as_ref().map_or(Ok(false), |it| env.is_instance_of(it, class)))?;
    if is_caught {
        THROWN.take();
    }
    Ok(is_caught)
}

/// An object to call, on one thread and during one native call.
pub(super) struct Receiver<'a> {
    env: *mut sys::JNIEnv,
    object: &'a JObject<'a>,
}

impl<'a> Receiver<'a> {
    pub fn new(env: &Env, object: &'a JObject<'a>) -> Self {
        Self { env: env.get_raw(), object }
    }

    /// Calls a method that has no parameters and no result.
    pub fn run(&self, name: &CStr) -> runtime::Result<()> {
        let name = JNIStr::from_cstr(name).expect("the name is ASCII");
        self.with(|env, object| env.call_method(object, name, jni_sig!("()V"), &[]).map(drop))
    }

    pub fn with<T>(&self, calls: impl FnOnce(&mut Env, &JObject) -> jni::errors::Result<T>) -> runtime::Result<T> {
        // SAFETY: the environment is this thread's, and its native call has not returned.
        let mut env = unsafe { EnvUnowned::from_raw(self.env) };
        let outcome = env.with_env_no_catch(|env| {
            env.with_local_frame(LOCAL_REFERENCES, |env| calls(env, self.object).inspect_err(|_| put_aside(env)))
        });
        match outcome.into_outcome() {
            Outcome::Ok(value) => Ok(value),
            _ => Err(runtime::Error::HostArray),
        }
    }
}

fn put_aside(env: &mut Env) {
    let thrown = env.exception_occurred();
    env.exception_clear();
    THROWN.set(thrown.and_then(|thrown| env.new_global_ref(thrown).ok()));
}
