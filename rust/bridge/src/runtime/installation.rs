//! What is installed, for the report of `java -jar cortado.jar`.

use jni::objects::{JClass, JString};
use jni::sys::jint;
use jni::{EnvUnowned, jni_mangle};

use crate::guard::guard;

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn driver_version<'l>(env: EnvUnowned<'l>, _: JClass<'l>) -> jint {
    guard(env, |_| Ok(cortado_cuda::installed_driver()?))
}

#[jni_mangle("dev.cortado.internal.runtime.jni.Native")]
pub fn find_libraries<'l>(env: EnvUnowned<'l>, _: JClass<'l>, library_path: JString<'l>) -> JString<'l> {
    guard(env, |env| {
        let library_path = (!library_path.is_null()).then(|| library_path.try_to_string(env)).transpose()?;
        let mut lines = String::new();
        for (library, file) in cortado_cuda::find_libraries(library_path.as_deref()) {
            lines += &format!("{} {}\n", library.name(), file.unwrap_or_default().display());
        }
        Ok(env.new_string(lines)?)
    })
}
