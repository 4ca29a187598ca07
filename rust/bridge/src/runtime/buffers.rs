//! Device arrays and page-locked memory.

use std::iter;

use cortado_runtime::{Direction, PageLocked, Span};
use jni::objects::{JByteBuffer, JClass, JLongArray, JObject};
use jni::sys::{jboolean, jint, jlong};
use jni::{EnvUnowned, jni_mangle};

use super::heap_array::HeapArray;
use super::reply::Reply;
use super::{BUFFERS, CONTEXTS, STREAMS, non_negative};
use crate::guard::{Result, guard};
use crate::handles::Handles;

static PAGE_LOCKED: Handles<PageLocked> = Handles::new("page-locked buffer");

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn new_buffer<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong, bytes: jlong) -> jlong {
    guard(env, |_| Ok(BUFFERS.insert(CONTEXTS.get(context)?.allocate(non_negative(bytes)?)?)))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn buffer_is_idle<'l>(env: EnvUnowned<'l>, _: JClass<'l>, buffer: jlong) -> jboolean {
    guard(env, |_| Ok(BUFFERS.get(buffer)?.is_idle()?))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn buffer_zero<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong, buffer: jlong) {
    guard(env, |_| Ok(CONTEXTS.get(context)?.zero(&BUFFERS.get(buffer)?)?))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
#[allow(clippy::too_many_arguments)]
pub fn buffer_copy<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    context: jlong,
    buffer: jlong,
    offset: jlong,
    host: JObject<'l>,
    start: jlong,
    bytes: jlong,
    to_device: jboolean,
) {
    guard(env, |env| {
        let (context, buffer, mut host) = (CONTEXTS.get(context)?, BUFFERS.get(buffer)?, HeapArray::new(env, &host)?);
        let span = span(offset, start, bytes)?;
        if to_device {
            Ok(context.upload_span(&buffer, &*host, span)?)
        } else {
            Ok(context.download_span(&buffer, &mut *host, span)?)
        }
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn hash<'l>(env: EnvUnowned<'l>, _: JClass<'l>, host: JObject<'l>, start: jlong, bytes: jlong) -> jlong {
    guard(env, |env| {
        Ok(HeapArray::new(env, &host)?.hash(non_negative(start)? as usize, non_negative(bytes)? as usize)? as jlong)
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
#[allow(clippy::too_many_arguments)]
pub fn buffer_try_download<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    context: jlong,
    buffer: jlong,
    offset: jlong,
    into: JObject<'l>,
    start: jlong,
    bytes: jlong,
) -> jboolean {
    guard(env, |env| {
        let (context, buffer, mut into) = (CONTEXTS.get(context)?, BUFFERS.get(buffer)?, HeapArray::new(env, &into)?);
        Ok(context.try_download(&buffer, &mut *into, span(offset, start, bytes)?)?)
    })
}

fn span(in_buffer: jlong, in_host: jlong, bytes: jlong) -> Result<Span> {
    let (in_host, bytes) = (non_negative(in_host)? as usize, non_negative(bytes)? as usize);
    Ok(Span { in_buffer: non_negative(in_buffer)?, in_host, bytes })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn copy_on_host<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    from: JObject<'l>,
    from_start: jlong,
    to: JObject<'l>,
    to_start: jlong,
    bytes: jlong,
) {
    guard(env, |env| {
        let (from, mut to) = (HeapArray::new(env, &from)?, HeapArray::new(env, &to)?);
        let [from_start, to_start, bytes] = [from_start, to_start, bytes].map(|size| size as usize);
        Ok(cortado_runtime::copy_on_host(&*from, from_start, &mut *to, to_start, bytes)?)
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn buffer_copy_page_locked<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    stream: jlong,
    buffer: jlong,
    host: JByteBuffer<'l>,
    to_device: jboolean,
    reply: JLongArray<'l>,
) {
    guard(env, |env| {
        let direction = if to_device { Direction::ToDevice } else { Direction::ToHost };
        let address = env.get_direct_buffer_address(&host)? as u64;
        let queued = STREAMS.get(stream)?.copy_page_locked(direction, &BUFFERS.get(buffer)?, address)?;
        Reply::new(iter::empty()).queued(queued).send(env, &reply)
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn buffer_free<'l>(env: EnvUnowned<'l>, _: JClass<'l>, buffer: jlong) {
    guard(env, |_| BUFFERS.remove(buffer).map(drop))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn new_page_locked<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong, bytes: jint) -> jlong {
    guard(env, |_| {
        let bytes = non_negative(bytes.into())? as usize;
        Ok(PAGE_LOCKED.insert(PageLocked::zeroed(&*CONTEXTS.get(context)?, bytes)?))
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn page_locked_view<'l>(env: EnvUnowned<'l>, _: JClass<'l>, memory: jlong) -> JByteBuffer<'l> {
    guard(env, |env| {
        let memory = PAGE_LOCKED.get(memory)?;
        // SAFETY: Java frees the memory only once the view, and with it every slice of the view, is unreachable.
        Ok(unsafe { env.new_direct_byte_buffer(memory.start(), memory.bytes())? })
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn is_page_locked<'l>(env: EnvUnowned<'l>, _: JClass<'l>, view: JByteBuffer<'l>) -> jboolean {
    guard(env, |env| {
        let (address, bytes) = (env.get_direct_buffer_address(&view)?, env.get_direct_buffer_capacity(&view)?);
        Ok(PageLocked::containing(address as u64, bytes as u64).is_some())
    })
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn page_locked_free<'l>(env: EnvUnowned<'l>, _: JClass<'l>, memory: jlong) {
    guard(env, |_| PAGE_LOCKED.remove(memory).map(drop))
}
