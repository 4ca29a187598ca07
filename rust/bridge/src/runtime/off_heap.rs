//! A span of native memory that Java owns. Its arenas are held open for each visit, and a bus error ends the visit.

use std::ops::Range;
use std::slice;

use cortado_runtime::{self as runtime, Contiguous, without_bus_errors};
use jni::objects::{JClass, JObject};
use jni::sys::{jboolean, jlong};
use jni::{Env, EnvUnowned, jni_mangle, jni_sig, jni_str};

use super::upcalls::Receiver;
use crate::guard::{Result, guard};

pub struct OffHeap<'a> {
    span: Receiver<'a>,
    address: usize,
    bytes: usize,
    is_read_only: bool,
}

impl<'a> OffHeap<'a> {
    pub fn new(env: &mut Env, object: &'a JObject) -> Result<Self> {
        Ok(Self {
            address: env.get_field(object, jni_str!("address"), jni_sig!("J"))?.j()? as usize,
            bytes: env.get_field(object, jni_str!("bytes"), jni_sig!("J"))?.j()? as usize,
            is_read_only: env.get_field(object, jni_str!("isReadOnly"), jni_sig!("Z"))?.z()?,
            span: Receiver::new(env, object),
        })
    }

    /// Gives `visit` the start of the range, unless that is empty.
    fn visit(&self, range: &Range<usize>, visit: &mut dyn FnMut(*mut u8)) -> runtime::Result<()> {
        assert!(range.start <= range.end && range.end <= self.bytes, "{range:?} is not within the span");
        if range.is_empty() {
            return Ok(());
        }
        self.span.run(c"acquireForCopy")?;
        let _hold = Hold(&self.span);
        // SAFETY: the visits of a `Contiguous` only copy, merge and hash bytes.
        let is_complete = unsafe { without_bus_errors(&mut || visit((self.address + range.start) as *mut u8)) };
        if is_complete { Ok(()) } else { self.span.run(c"throwBusError") }
    }
}

impl Contiguous for OffHeap<'_> {
    fn size(&self) -> usize {
        self.bytes
    }

    fn read(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> runtime::Result<()> {
        // SAFETY: the memory is not freed during a visit. Whoever writes it meanwhile can only change bytes.
        self.visit(&range, &mut |start| visit(unsafe { slice::from_raw_parts(start, range.len()) }))
    }

    fn write(&mut self, range: Range<usize>, visit: &mut dyn FnMut(&mut [u8])) -> runtime::Result<()> {
        if self.is_read_only && !range.is_empty() {
            return Err(runtime::Error::Misuse("the memory is read-only".into()));
        }
        // SAFETY: as in `read`.
        self.visit(&range, &mut |start| visit(unsafe { slice::from_raw_parts_mut(start, range.len()) }))
    }
}

/// Released on drop, so that a panic cannot leave an arena that can never be closed.
struct Hold<'a>(&'a Receiver<'a>);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let _it_throws_nothing = self.0.run(c"release");
    }
}

#[jni_mangle("dev.cortado.internal.compile.OffHeap")]
pub fn address_of<'l>(env: EnvUnowned<'l>, _: JClass<'l>, buffer: JObject<'l>) -> jlong {
    guard(env, |env| {
        let env = env.get_raw();
        // SAFETY: the environment is this thread's. The crate's wrapper refuses the null address of an empty mapping.
        Ok(unsafe { ((**env).v1_4.GetDirectBufferAddress)(env, buffer.as_raw()) } as jlong)
    })
}

#[jni_mangle("dev.cortado.internal.compile.ArenaLock")]
pub fn hold<'l>(env: EnvUnowned<'l>, _: JClass<'l>, scope: JObject<'l>, acquires: jboolean) {
    guard(env, |env| {
        let method = if acquires { jni_str!("acquire0") } else { jni_str!("release0") };
        env.call_method(&scope, method, jni_sig!("()V"), &[])?;
        Ok(())
    })
}

#[jni_mangle("dev.cortado.internal.compile.ArenaLock")]
pub fn can_be_closed<'l>(env: EnvUnowned<'l>, _: JClass<'l>, scope: JObject<'l>) -> jboolean {
    guard(env, |env| Ok(env.call_method(&scope, jni_str!("isCloseable"), jni_sig!("()Z"), &[])?.z()?))
}
