//! The entry points of `dev.cortado.internal.runtime.jni.Native`, whose Javadoc says what each one does.

mod buffers;
mod contexts;
mod definitions;
mod graphs;
mod heap_array;
mod installation;
mod jobs;
mod protocol;
mod reply;
mod request;
mod simulator;
mod stack;
mod streams;

use cortado_runtime::{self as runtime, Buffer, Context, InFlight, Stream};
use jni::Env;
use jni::objects::JLongArray;

use crate::guard::{Error, Result};
use crate::handles::Handles;

static CONTEXTS: Handles<Context> = Handles::new("executor");
static STREAMS: Handles<Stream> = Handles::new("stream");
static BUFFERS: Handles<Buffer> = Handles::new("device array");
static IN_FLIGHT: Handles<InFlight> = Handles::new("job in flight");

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

fn long_array<'local>(env: &mut Env<'local>, values: &[i64]) -> Result<JLongArray<'local>> {
    let array = env.new_long_array(values.len())?;
    array.set_region(env, 0, values)?;
    Ok(array)
}

fn non_negative(value: i64) -> Result<u64> {
    u64::try_from(value).map_err(|_| Error::Argument(format!("{value} is negative")))
}
