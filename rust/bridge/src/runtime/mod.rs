//! The entry points of `dev.cortado.internal.runtime.Native`, whose Javadoc says what each one does.

mod buffers;
mod contexts;
mod definitions;
mod frame;
mod graphs;
mod heap_array;
mod installation;
mod jobs;
mod simulator;
mod streams;

use cortado_runtime::{self as runtime, Buffer, Context, Stream, Wait};
use jni::Env;
use jni::objects::JLongArray;

use crate::guard::{Error, Result};
use crate::handles::Handles;

static CONTEXTS: Handles<Context> = Handles::new("executor");
static STREAMS: Handles<Stream> = Handles::new("stream");
static BUFFERS: Handles<Buffer> = Handles::new("device array");

impl From<runtime::Error> for Error {
    fn from(error: runtime::Error) -> Self {
        let kind = match error {
            runtime::Error::Misuse(message) => return Error::Argument(message),
            runtime::Error::NoDevice(_) => "NO_DEVICE",
            runtime::Error::OutOfMemory { .. } | runtime::Error::OutOfHostMemory { .. } => "OUT_OF_MEMORY",
            runtime::Error::DeviceLost(_) => "DEVICE_LOST",
            runtime::Error::Driver(_) => "DRIVER",
            runtime::Error::TooMuchSharedMemory { .. } | runtime::Error::TooManyRegisters { .. } => {
                "REJECTED TOO_LARGE"
            }
            runtime::Error::MissingFeature { .. } | runtime::Error::Uncapturable(_) => "REJECTED UNSUPPORTED",
            runtime::Error::LibraryMissing(_) => "LIBRARY_MISSING",
            runtime::Error::Abandoned => "TIMEOUT",
            runtime::Error::Internal(_) => "INTERNAL",
        };
        Error::Gpu { kind, message: error.to_string() }
    }
}

/// Every launch ends here, so it does without the checks for a pending exception that `jni` puts round each call.
fn long_array<'local>(env: &mut Env<'local>, values: &[i64]) -> Result<JLongArray<'local>> {
    let (raw, length) = (env.get_raw(), values.len() as i32);
    // SAFETY: no exception is pending, or the caller would have failed; the region is the whole of the new array.
    unsafe {
        let array = ((**raw).v1_2.NewLongArray)(raw, length);
        if array.is_null() {
            return Err(jni::errors::Error::JavaException.into());
        }
        ((**raw).v1_2.SetLongArrayRegion)(raw, array, 0, length, values.as_ptr());
        Ok(JLongArray::from_raw(env, array))
    }
}

fn wait_if(may_wait: bool) -> Wait {
    if may_wait { Wait::AsNeeded } else { Wait::Never }
}

fn non_negative(value: i64) -> Result<u64> {
    u64::try_from(value).map_err(|_| Error::Argument(format!("{value} is negative")))
}
