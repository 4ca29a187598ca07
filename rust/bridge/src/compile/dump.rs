//! The entry point behind `PtxDump.java`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass};

use super::garbled;
use super::wire::Reader;
use crate::guard::guard;

#[unsafe(no_mangle)]
extern "system" fn Java_dev_cortado_internal_compile_NativeCompiler_dumpTo<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    directory: JByteArray<'local>,
) {
    guard(env, |env| {
        let message = env.convert_byte_array(&directory)?;
        let directory = PathBuf::from(Reader(&message).text().ok_or_else(garbled)?);
        cortado_runtime::observe_kernels(Box::new(move |kernel, source| {
            let (module, mut hasher) = (cortado_ptx::module(kernel, source), DefaultHasher::new());
            module.hash(&mut hasher);
            let file = directory.join(format!("{}-{:08x}.ptx", kernel.name, hasher.finish() as u32));
            if let Err(error) = std::fs::write(&file, module) {
                log::warn!("cannot write {}: {error}", file.display());
            }
        }));
        Ok(())
    });
}
