//! Reads a job's arguments.

use cortado_runtime::{Argument, Contents, InFlight, Scalars, Stores};
use jni::sys::jlong;

use super::heap_array::HeapArray;
use super::{BUFFERS, IN_FLIGHT};
use crate::guard::{Error, Result};
use crate::protocol::*;

pub(super) type ArgumentWords = [jlong; ARGUMENT_WORDS as usize];

pub(super) fn argument(words: ArgumentWords, heap: &[HeapArray], stage_before: Option<&InFlight>) -> Result<Argument> {
    let invalid = || Error::Argument(format!("{words:?} is not an array argument"));
    Ok(match words {
        [ARGUMENT_NULL, ..] => Argument::Null,
        [ARGUMENT_HEAP, index, writer, index_there, _] => {
            let bytes = heap.get(index as usize).ok_or_else(invalid)?.byte_len() as u64;
            // A job that is no longer in flight has written its arrays back.
            let newer = IN_FLIGHT.find(writer).map(|job| job.device_copy(index_there as usize)).unwrap_or_default();
            Argument::Heap { index: index as usize, bytes, newer }
        }
        [ARGUMENT_RESIDENT, buffer, state, copy_if_returned, _] => {
            let (buffer, copy_if_returned) = (BUFFERS.get(buffer)?, copy_if_returned != 0);
            Argument::Resident { buffer, contents: contents(state), copy_if_returned }
        }
        [ARGUMENT_RESIDENT_PART, buffer, state, offset @ (0..), bytes @ (0..)] => {
            let buffer = BUFFERS.get(buffer)?.part(offset as u64..offset as u64 + bytes as u64)?;
            Argument::Resident { buffer, contents: contents(state), copy_if_returned: false }
        }
        [ARGUMENT_KNOWN_SCALARS, index, ..] => {
            let array = heap.get(index as usize).ok_or_else(invalid)?;
            let mut bytes = vec![0; array.byte_len()];
            array.copy_out(0, &mut bytes, Stores::Cached)?;
            Argument::Scalars(Scalars::Known(bytes.into()))
        }
        [ARGUMENT_PENDING_SCALARS, ..] => {
            Argument::Scalars(Scalars::Pending(stage_before.and_then(|job| job.totals.clone()).ok_or_else(invalid)?))
        }
        _ => return Err(invalid()),
    })
}

fn contents(state: jlong) -> Contents {
    match state {
        CONTENTS_VALID => Contents::Valid,
        CONTENTS_PENDING => Contents::Pending,
        _ => Contents::Poisoned,
    }
}
