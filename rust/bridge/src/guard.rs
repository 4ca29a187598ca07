//! Turns errors and panics into Java exceptions, so that neither crosses JNI.

use std::any::Any;

use cortado_ir::Reason;
use jni::errors::ErrorPolicy;
use jni::objects::JThrowable;
use jni::strings::JNIString;
use jni::{Env, EnvUnowned, JValue, jni_sig, jni_str};

use crate::protocol::{FailureKind, JavaEnum};
use crate::runtime::upcalls;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Becomes an `IllegalArgumentException`.
    #[error("{0}")]
    Argument(String),
    /// Becomes an `IllegalStateException`.
    #[error("{0}")]
    State(String),
    /// Becomes a `GpuException`.
    #[error("{1}")]
    Gpu(FailureKind, String),
    /// Becomes a `GpuException` of the kind `REJECTED`.
    #[error("{1}")]
    Rejected(Reason, String),
    /// Becomes what Java threw when it was asked for a copy.
    #[error("the application's memory could not be copied")]
    Thrown,
    /// Leaves a pending Java exception as it is, and otherwise becomes an internal `GpuException`.
    #[error(transparent)]
    Jni(#[from] jni::errors::Error),
}

/// Runs the body of an entry point. If it fails or panics, Java gets an exception and ignores the value returned.
pub fn guard<'local, T: Default>(mut env: EnvUnowned<'local>, body: impl FnOnce(&mut Env<'local>) -> Result<T>) -> T {
    env.with_env(body).resolve::<Throw>()
}

struct Throw;

impl<T: Default> ErrorPolicy<T, Error> for Throw {
    type Captures<'local: 'method, 'method> = ();

    fn on_error<'local: 'method, 'method>(env: &mut Env<'local>, _: &mut (), error: Error) -> jni::errors::Result<T> {
        throw(env, error);
        Ok(T::default())
    }

    fn on_panic<'local: 'method, 'method>(
        env: &mut Env<'local>,
        _: &mut (),
        payload: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        let message = format!("native code panicked: {}", text.unwrap_or("no message"));
        throw(env, Error::Gpu(FailureKind::Internal, message));
        Ok(T::default())
    }
}

fn throw(env: &mut Env, error: Error) {
    if env.exception_check() {
        return;
    }
    let message = error.to_string();
    // Throwing reports the exception now pending as an error, and so does failing to build one.
    let _pending = match error {
        Error::Argument(_) => env.throw_new(jni_str!("java/lang/IllegalArgumentException"), JNIString::new(message)),
        Error::State(_) => env.throw_new(jni_str!("java/lang/IllegalStateException"), JNIString::new(message)),
        Error::Gpu(kind, _) => throw_gpu_exception(env, kind.java_name(), &message),
        Error::Rejected(reason, _) => {
            throw_gpu_exception(env, &format!("{} {}", FailureKind::Rejected.java_name(), reason.java_name()), &message)
        }
        Error::Thrown if upcalls::rethrow(env) => Ok(()),
        Error::Jni(_) | Error::Thrown => throw_gpu_exception(env, FailureKind::Internal.java_name(), &message),
    };
}

fn throw_gpu_exception(env: &mut Env, kind: &str, message: &str) -> jni::errors::Result<()> {
    let (kind, message) = (env.new_string(kind)?, env.new_string(message)?);
    let exception = env.call_static_method(
        jni_str!("dev/cortado/internal/Failures"),
        jni_str!("fromNative"),
        jni_sig!("(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Throwable;"),
        &[JValue::Object(&kind), JValue::Object(&message)],
    )?;
    let exception = env.cast_local::<JThrowable>(exception.l()?)?;
    env.throw(exception)
}
