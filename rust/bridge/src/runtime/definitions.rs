//! Gives the simulator the Java definitions of the library routines.

use std::sync::Arc;

use cortado_runtime::LibraryCall;
use cortado_simulator::Definitions;
use jni::errors::Result;
use jni::objects::{JClass, JObject};
use jni::refs::Global;
use jni::{Env, JValue, JavaVM, jni_sig, jni_str};

struct JavaDefinitions {
    vm: JavaVM,
    routines: Global<JClass<'static>>,
}

/// The class is found now, since the simulator's own threads know no class loader.
pub(super) fn find(env: &mut Env) -> Result<Arc<dyn Definitions>> {
    let class = env.find_class(jni_str!("dev/cortado/ops/Routines"))?;
    Ok(Arc::new(JavaDefinitions { vm: env.get_java_vm()?, routines: env.new_global_ref(class)? }))
}

impl Definitions for JavaDefinitions {
    unsafe fn run(&self, call: &LibraryCall) -> std::result::Result<(), String> {
        // The thread is attached for this call only, so that it cannot keep the JVM from exiting.
        let outcome = self.vm.attach_current_thread_for_scope(|env| -> Result<()> {
            let sizes = call.sizes.iter().map(|&size| i64::from(size));
            let words: Vec<_> = sizes.chain(call.factors.iter().map(|&bits| bits as i64)).collect();
            let scalars = env.new_long_array(words.len())?;
            scalars.set_region(env, 0, &words)?;
            let arrays =
                env.new_object_array(call.arrays.len() as i32, jni_str!("java/lang/Object"), JObject::null())?;
            for (index, &(address, bytes)) in call.arrays.iter().enumerate() {
                // SAFETY: the caller keeps the memory allocated, and Java keeps no view beyond the call.
                let view = unsafe { env.new_direct_byte_buffer(address as *mut u8, bytes as usize)? };
                arrays.set_element(env, index, &view)?;
            }
            let name = env.new_string(call.routine.name())?;
            let arguments = [
                JValue::Object(&name),
                JValue::Bool(call.is_double),
                JValue::Object(&scalars),
                JValue::Object(&arrays),
            ];
            let signature = jni_sig!("(Ljava/lang/String;Z[J[Ljava/lang/Object;)V");
            env.call_static_method(&self.routines, jni_str!("simulate"), signature, &arguments).map(drop)
        });
        outcome.map_err(|error| error.to_string())
    }
}
