//! Writes how a job stands into an array that Java has allocated beforehand, so that a full heap cannot lose the news.

use cortado_ir::Elem;
use cortado_plan::Fault;
use cortado_runtime::Error::{MissingFeature, OutOfMemory, TooManyRegisters, TooMuchSharedMemory};
use cortado_runtime::{Dependency, Halt, Queued, ResultArray};
use jni::Env;
use jni::objects::JLongArray;
use jni::sys::jlong;
use smallvec::{SmallVec, smallvec};

use super::{BUFFERS, IN_FLIGHT};
use crate::guard::Result;
use crate::protocol::*;

pub(super) struct Reply(SmallVec<[jlong; 24]>);

impl Reply {
    pub fn new(written: impl Iterator<Item = bool>) -> Reply {
        let mut words = smallvec![0; HEADER_WORDS as usize];
        Extend::extend(&mut words, written.map(jlong::from));
        Reply(words)
    }

    pub fn set(&mut self, word: i64, value: jlong) -> &mut Reply {
        self.0[word as usize] = value;
        self
    }

    pub fn add_flags(&mut self, flags: i64) -> &mut Reply {
        self.0[FLAGS as usize] |= flags;
        self
    }

    pub fn status(&mut self, status: i64, details: &[jlong]) -> &mut Reply {
        self.0[DETAILS as usize..][..details.len()].copy_from_slice(details);
        self.set(STATUS, status)
    }

    pub fn halted(&mut self, halt: &Halt) -> &mut Reply {
        match *halt {
            Halt::WouldWait => self.status(STATUS_WOULD_WAIT, &[]),
            Halt::Threw(Fault { site, details }) => {
                self.status(STATUS_THREW, &[&[site.as_u32().into()], &details.map(jlong::from)[..]].concat())
            }
            Halt::Refused(site) => self.status(STATUS_REFUSED, &[site.as_u32().into()]),
            Halt::Skipped(Dependency::StageBefore) => self.status(STATUS_SKIPPED, &[STAGE_BEFORE]),
            Halt::Skipped(Dependency::Writer(parameter)) => self.status(STATUS_SKIPPED, &[parameter as jlong]),
            Halt::Failed(OutOfMemory { requested, .. }) => self.status(STATUS_OUT_OF_MEMORY, &[requested as jlong]),
            Halt::Failed(TooMuchSharedMemory { .. } | TooManyRegisters { .. } | MissingFeature { .. }) => {
                self.status(STATUS_UNFIT, &[])
            }
            Halt::Failed(_) => self.status(STATUS_FAILED, &[]),
        }
    }

    pub fn queued(&mut self, Queued { ticket, in_flight, scalars, arrays }: Queued) -> &mut Reply {
        if let Some(job) = in_flight {
            let flags = [
                (FLAG_MAY_THROW, job.may_throw()),
                (FLAG_MAY_FAIL, job.may_fail()),
                (FLAG_CONDITIONAL, job.is_conditional()),
                (FLAG_WRITES_BACK, job.writes_back()),
                (FLAG_COMPARES, job.compares()),
            ];
            self.set(FLAGS, flags.iter().map(|&(flag, is_set)| flag * jlong::from(is_set)).sum());
            self.set(JOB, IN_FLIGHT.insert(job));
        }
        self.0.extend(scalars.into_iter().map(|bits| bits as jlong));
        for array in arrays {
            let words: [jlong; RESULT_WORDS as usize] = match array {
                ResultArray::Null => [RESULT_NULL, 0, 0, 0],
                ResultArray::Argument(parameter) => [RESULT_ARGUMENT, parameter as jlong, 0, 0],
                ResultArray::Same(index) => [RESULT_SAME, index as jlong, 0, 0],
                ResultArray::New(buffer, elem) => {
                    let length = buffer.bytes() / u64::from(elem.bytes());
                    [RESULT_NEW, BUFFERS.insert(buffer), elem.ordinal().into(), length as jlong]
                }
            };
            self.0.extend(words);
        }
        self.set(TICKET, ticket as jlong).status(STATUS_QUEUED, &[])
    }

    pub fn send(&self, env: &mut Env, to: &JLongArray) -> Result<()> {
        Ok(to.set_region(env, 0, &self.0)?)
    }
}

/// Writes what is known of a suspended job's array results, which are the end of a reply.
pub(super) fn send_expected(env: &mut Env, results: &[Option<(Elem, u64)>], to: &JLongArray) -> Result<()> {
    let describe = |result: &Option<(Elem, u64)>| match *result {
        Some((elem, length)) => [RESULT_EXPECTED, 0, elem.ordinal().into(), length as jlong],
        None => [RESULT_NULL, 0, 0, 0],
    };
    let words: Vec<jlong> = results.iter().flat_map(describe).collect();
    let start = to.len(env)?.saturating_sub(words.len());
    Ok(to.set_region(env, start as i32, &words)?)
}
