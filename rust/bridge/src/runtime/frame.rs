//! Reads the words of `Frame.java`.

use std::sync::{Arc, Weak};

use cortado_plan::Plan;
use cortado_runtime::{Argument, Doubt, HostArray, Scalars, Stream};
use jni::Env;
use jni::objects::JLongArray;
use jni::sys::jlong;
use smallvec::{SmallVec, smallvec};

use super::heap_array::HeapArray;
use super::{BUFFERS, non_negative};
use crate::guard::{Error, Result};

const WORDS_PER_ARRAY: usize = 3;

const NULL: jlong = 0;
const HEAP: jlong = 1;
const RESIDENT: jlong = 2;
const SCALARS: jlong = 3;
const KIND: jlong = 3;
const TAINTED: jlong = 4;
const COPY_IF_RETURNED: jlong = 8;
const EARLIER_INDEX_SHIFT: u32 = 32;

pub(super) struct Frame {
    pub scalars: SmallVec<[u64; 16]>,
    pub arguments: SmallVec<[Argument; 4]>,
    pub stage_before: Option<Arc<Doubt>>,
}

impl Frame {
    /// `None` if work that it names by a ticket has been settled meanwhile.
    pub fn read(
        env: &mut Env,
        frame: &JLongArray,
        plan: &Plan,
        stream: &Stream,
        heap: &[HeapArray],
    ) -> Result<Option<Frame>> {
        let mut words: SmallVec<[jlong; 32]> =
            smallvec![0; 1 + plan.scalar_count + WORDS_PER_ARRAY * plan.arrays.len()];
        frame.get_region(env, 0, &mut words)?;
        let (scalars, arrays) = words[1..].split_at(plan.scalar_count);
        let Ok(stage_before) = doubt(stream, words[0]) else { return Ok(None) };
        let mut arguments = SmallVec::new();
        for &words in arrays.as_chunks().0 {
            let Some(argument) = argument(words, stream, heap)? else { return Ok(None) };
            arguments.push(argument);
        }
        Ok(Some(Frame { scalars: scalars.iter().map(|&bits| bits as u64).collect(), arguments, stage_before }))
    }
}

/// The work that a ticket names has been settled.
struct Settled;

fn doubt(stream: &Stream, ticket: jlong) -> std::result::Result<Option<Arc<Doubt>>, Settled> {
    (ticket != 0).then(|| stream.doubt(ticket as u64).ok_or(Settled)).transpose()
}

fn argument(words: [jlong; WORDS_PER_ARRAY], stream: &Stream, heap: &[HeapArray]) -> Result<Option<Argument>> {
    let [flags, value, ticket] = words;
    Ok(match (flags & KIND, heap.get(value as usize)) {
        (NULL, _) => Some(Argument::Null),
        (HEAP, Some(array)) => {
            let (earlier_index, bytes) = ((flags >> EARLIER_INDEX_SHIFT) as usize, array.byte_len() as u64);
            let newer = if ticket == 0 { Weak::new() } else { stream.written_copy(ticket as u64, earlier_index) };
            if newer.upgrade().is_some_and(|newer| newer.bytes() != bytes) {
                return Err(Error::Argument("a heap array and its copy differ in size".into()));
            }
            Some(Argument::Heap { index: value as usize, bytes, newer })
        }
        (RESIDENT, _) => {
            let (buffer, doubt) = (BUFFERS.get(value)?, doubt(stream, ticket).ok());
            let [tainted, copy_if_returned] = [TAINTED, COPY_IF_RETURNED].map(|flag| flags & flag != 0);
            doubt.map(|doubt| Argument::Resident { buffer, tainted, doubt, copy_if_returned })
        }
        (SCALARS, _) if ticket != 0 => {
            stream.totals(non_negative(ticket)?).map(Scalars::Pending).map(Argument::Scalars)
        }
        (SCALARS, Some(array)) => {
            let mut bytes = Vec::new();
            array.read(&mut |contents| bytes = contents.to_vec())?;
            Some(Argument::Scalars(Scalars::Known(bytes.into())))
        }
        _ => return Err(Error::Argument(format!("{flags:#x}, {value:#x} is not an array argument"))),
    })
}
