//! The rows of an array of arrays, end to end. Reaching a row through JNI costs as much as copying a kilobyte, so
//! Java's threads go over the rows, and come back here with a long row or a batch of short ones.

use std::ops::Range;
use std::time::{Duration, Instant};
use std::{slice, thread};

use cortado_runtime::{self as runtime, Changed, Contiguous, HostArray, Stores, range_within};
use jni::objects::{JByteBuffer, JClass, JObject};
use jni::sys::{jboolean, jint};
use jni::{Env, EnvUnowned, JValue, jni_mangle, jni_sig, jni_str};

use super::primitive_array::PrimitiveArray;
use super::upcalls::{self, Receiver};
use crate::guard::{Error, Result, guard};

/// A write-back that gave up at once on a full heap would leave the rows half written.
const PATIENCE_WITH_FULL_HEAP: Duration = Duration::from_secs(60);
const PAUSE_FOR_FULL_HEAP: Duration = Duration::from_millis(10);

pub struct PackedArray<'a> {
    rows: Receiver<'a>,
    bytes: usize,
}

impl<'a> PackedArray<'a> {
    pub fn new(env: &mut Env, object: &'a JObject) -> Result<Self> {
        let bytes = env.call_method(object, jni_str!("bytes"), jni_sig!("()J"), &[])?.j()? as usize;
        Ok(Self { rows: Receiver::new(env, object), bytes })
    }

    fn unpack(&self, start: usize, from: &[u8], changed: Option<Changed>) -> runtime::Result<()> {
        range_within(start, from.len(), self.bytes)?;
        let began = Instant::now();
        loop {
            let outcome = self.try_unpack(start, from, changed);
            let is_full = || self.rows.with(|env, _| upcalls::catch(env, jni_str!("java/lang/OutOfMemoryError")));
            if outcome.is_ok() || began.elapsed() > PATIENCE_WITH_FULL_HEAP || !is_full()? {
                return outcome;
            }
            thread::sleep(PAUSE_FOR_FULL_HEAP);
        }
    }

    fn try_unpack(&self, start: usize, from: &[u8], changed: Option<Changed>) -> runtime::Result<()> {
        self.rows.with(|env, rows| {
            // SAFETY: Java only reads the buffers, and none of its threads has them once the call returns.
            let mut view = |bytes: &[u8]| unsafe { env.new_direct_byte_buffer(bytes.as_ptr().cast_mut(), bytes.len()) };
            let (staged, mut mask, mut first_bit) = (view(from)?, JByteBuffer::null(), 0);
            if let Some(changed) = changed {
                let bits = &changed.bits[changed.first_bit / 8..];
                let needed = (from.len() / changed.element_bytes).div_ceil(8) + 1 + size_of::<u64>();
                (mask, first_bit) = (view(&bits[..bits.len().min(needed)])?, changed.first_bit % 8);
            }
            let arguments =
                [JValue::Long(start as i64), (&staged).into(), (&mask).into(), JValue::Int(first_bit as jint)];
            let signature = jni_sig!("(JLjava/nio/ByteBuffer;Ljava/nio/ByteBuffer;I)V");
            env.call_method(rows, jni_str!("unpack"), signature, &arguments).map(drop)
        })
    }
}

/// A buffer holds less than 2 GiB.
const MOST_AT_ONCE: usize = 1 << 30;

impl HostArray for PackedArray<'_> {
    fn byte_len(&self) -> usize {
        self.bytes
    }

    fn bytes_of_rows(&self, rows: Range<u64>) -> Range<u64> {
        let offset = |env: &mut Env, array: &JObject, row: u64| {
            let row = JValue::Int(row.min(jint::MAX as u64) as jint);
            env.call_method(array, jni_str!("offsetOfRow"), jni_sig!("(I)J"), &[row])?.j()
        };
        let ends = self.rows.with(|env, array| Ok((offset(env, array, rows.start)?, offset(env, array, rows.end)?)));
        match ends {
            Ok((start @ 0.., end @ 0..)) => start as u64..end as u64,
            _ => 0..self.bytes as u64,
        }
    }

    fn copy_out(&self, start: usize, into: &mut [u8], stores: Stores) -> runtime::Result<()> {
        range_within(start, into.len(), self.bytes)?;
        (start..).step_by(MOST_AT_ONCE).zip(into.chunks_mut(MOST_AT_ONCE)).try_for_each(|(start, into)| {
            self.rows.with(|env, rows| {
                // SAFETY: none of Java's threads has the buffer once the call returns.
                let staged = unsafe { env.new_direct_byte_buffer(into.as_mut_ptr(), into.len())? };
                let arguments = [JValue::Long(start as i64), (&staged).into(), (stores == Stores::Streaming).into()];
                env.call_method(rows, jni_str!("pack"), jni_sig!("(JLjava/nio/ByteBuffer;Z)V"), &arguments).map(drop)
            })
        })
    }

    fn copy_in(&mut self, start: usize, from: &[u8], _: Stores) -> runtime::Result<()> {
        self.unpack(start, from, None)
    }

    fn store_changed(&mut self, start: usize, from: &[u8], changed: Changed) -> runtime::Result<()> {
        self.unpack(start, from, Some(changed))
    }
}

/// A part of a primitive array, and the part of a staged chunk that goes with it.
struct Ends<'a> {
    array: PrimitiveArray<'a>,
    range: Range<usize>,
    staged: &'a mut [u8],
}

impl<'a> Ends<'a> {
    /// The indices count elements.
    fn new(env: &mut Env, array: &'a JObject, staged: &'a JByteBuffer, indices: [jint; 3]) -> Result<Self> {
        let array = PrimitiveArray::new(env, array)?.ok_or_else(|| Error::Argument("not a primitive array".into()))?;
        let [in_array, in_staged, bytes] = indices.map(|index| index as u32 as usize * array.element_bytes);
        let (start, size) = memory_of(env, staged)?;
        range_within(in_staged, bytes, size)?;
        // SAFETY: the part is within the buffer, and Java gives each part to one thread.
        let staged = unsafe { slice::from_raw_parts_mut(start.add(in_staged), bytes) };
        Ok(Self { range: range_within(in_array, bytes, array.size())?, array, staged })
    }
}

fn memory_of(env: &Env, buffer: &JByteBuffer) -> Result<(*mut u8, usize)> {
    Ok((env.get_direct_buffer_address(buffer)?, env.get_direct_buffer_capacity(buffer)?))
}

#[jni_mangle("dev.cortado.internal.compile.RowCopy")]
#[allow(clippy::too_many_arguments)]
pub fn stage<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    array: JObject<'l>,
    in_array: jint,
    staged: JByteBuffer<'l>,
    in_staged: jint,
    count: jint,
    streams: jboolean,
) {
    guard(env, |env| {
        let Ends { array, range, staged } = Ends::new(env, &array, &staged, [in_array, in_staged, count])?;
        let stores = if streams { Stores::Streaming } else { Stores::Cached };
        Ok(array.read(range, &mut |from| stores.copy(staged, from))?)
    })
}

#[jni_mangle("dev.cortado.internal.compile.RowCopy")]
#[allow(clippy::too_many_arguments)]
pub fn store<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    array: JObject<'l>,
    in_array: jint,
    staged: JByteBuffer<'l>,
    in_staged: jint,
    count: jint,
    mask: JByteBuffer<'l>,
    first_bit: jint,
) {
    guard(env, |env| {
        let Ends { mut array, range, staged } = Ends::new(env, &array, &staged, [in_array, in_staged, count])?;
        if mask.is_null() {
            return Ok(array.write(range, &mut |to| to.copy_from_slice(staged))?);
        }
        let (start, size) = memory_of(env, &mask)?;
        // SAFETY: that is the buffer's memory, which nothing writes.
        let bits = unsafe { slice::from_raw_parts(start, size) };
        let changed = Changed { bits, first_bit: first_bit as usize, element_bytes: array.element_bytes };
        Ok(array.write(range, &mut |to| changed.merge_alone(to, staged))?)
    })
}
