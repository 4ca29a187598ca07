//! The entry points of `dev.cortado.internal.runtime.jni.Native`, whose Javadoc says what each one does.

mod buffers;
mod contexts;
mod definitions;
mod graphs;
pub mod heap_array;
mod installation;
mod jobs;
mod off_heap;
mod packed_array;
mod primitive_array;
mod reply;
mod request;
mod simulator;
mod stack;
mod streams;
pub mod upcalls;

use cortado_ir::Reason;
use cortado_runtime::{self as runtime, Buffer, Context, InFlight, Stream};
use jni::Env;
use jni::objects::JLongArray;

use crate::guard::{Error, Result};
use crate::handles::Handles;
use crate::protocol::FailureKind;

pub static CONTEXTS: Handles<Context> = Handles::new("executor");
static STREAMS: Handles<Stream> = Handles::new("stream");
static BUFFERS: Handles<Buffer> = Handles::new("device array");
static IN_FLIGHT: Handles<InFlight> = Handles::new("job in flight");

impl From<runtime::Error> for Error {
    fn from(error: runtime::Error) -> Self {
        use runtime::Error::*;
        let message = error.to_string();
        let kind = match error {
            HostArray => return Error::Thrown,
            Misuse(_) => return Error::Argument(message),
            TooMuchSharedMemory { .. } | TooManyRegisters { .. } => return Error::Rejected(Reason::TooLarge, message),
            MissingFeature { .. } | Uncapturable(_) => return Error::Rejected(Reason::Unsupported, message),
            NoDevice(_) => FailureKind::NoDevice,
            OutOfMemory { .. } | OutOfHostMemory { .. } | TooLarge(_) => FailureKind::OutOfMemory,
            DeviceLost(_) => FailureKind::DeviceLost,
            Driver(_) => FailureKind::Driver,
            LibraryMissing(_) => FailureKind::LibraryMissing,
            Abandoned => FailureKind::Timeout,
            Internal(_) => FailureKind::Internal,
        };
        Error::Gpu(kind, message)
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
