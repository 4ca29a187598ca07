//! Streams, and the completion of their work.

use std::time::Duration;

use cortado_runtime::Stream;
use jni::objects::JClass;
use jni::sys::jlong;
use jni::{EnvUnowned, jni_mangle};

use super::{CONTEXTS, STREAMS, non_negative};
use crate::guard::guard;

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn new_stream<'l>(env: EnvUnowned<'l>, _: JClass<'l>, context: jlong) -> jlong {
    guard(env, |_| Ok(STREAMS.insert(Stream::new(CONTEXTS.get(context)?)?)))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn stream_handle<'l>(env: EnvUnowned<'l>, _: JClass<'l>, stream: jlong) -> jlong {
    guard(env, |_| Ok(STREAMS.get(stream)?.timeline.handle() as jlong))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn stream_mark<'l>(env: EnvUnowned<'l>, _: JClass<'l>, stream: jlong) -> jlong {
    guard(env, |_| Ok(STREAMS.get(stream)?.timeline.mark()? as jlong))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn stream_poll<'l>(env: EnvUnowned<'l>, _: JClass<'l>, stream: jlong) -> jlong {
    guard(env, |_| Ok(STREAMS.get(stream)?.timeline.poll()? as jlong))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn stream_follow<'l>(env: EnvUnowned<'l>, _: JClass<'l>, stream: jlong, other: jlong, ticket: jlong) {
    guard(env, |_| Ok(STREAMS.get(stream)?.timeline.follow(&STREAMS.get(other)?.timeline, non_negative(ticket)?)?))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn stream_close<'l>(env: EnvUnowned<'l>, _: JClass<'l>, stream: jlong) {
    guard(env, |_| STREAMS.remove(stream).map(drop))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn stream_wait<'l>(env: EnvUnowned<'l>, _: JClass<'l>, stream: jlong, ticket: jlong, nanos: jlong) -> jlong {
    guard(env, |_| {
        let stream = STREAMS.get(stream)?;
        stream.timeline.wait(non_negative(ticket)?, Duration::from_nanos(non_negative(nanos)?))?;
        Ok(stream.timeline.retired() as jlong)
    })
}
