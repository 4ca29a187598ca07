//! A primitive array on Java's heap, visited in critical regions.

use std::marker::PhantomData;
use std::sync::OnceLock;
use std::{ptr, slice};

use cortado_runtime::{self as runtime, HostArray};
use jni::objects::{JClass, JObject};
use jni::refs::Global;
use jni::strings::JNIStr;
use jni::{Env, jni_str, sys};

use crate::guard::{Error, Result};

/// Each class with the size of its elements, the commonest first.
const ARRAY_CLASSES: [(&JNIStr, usize); 8] = [
    (jni_str!("[F"), 4),
    (jni_str!("[I"), 4),
    (jni_str!("[D"), 8),
    (jni_str!("[B"), 1),
    (jni_str!("[J"), 8),
    (jni_str!("[S"), 2),
    (jni_str!("[C"), 2),
    (jni_str!("[Z"), 1),
];

/// Valid on one thread, during one native call.
pub(super) struct HeapArray<'a> {
    env: *mut sys::JNIEnv,
    array: sys::jarray,
    bytes: usize,
    reference: PhantomData<&'a JObject<'a>>,
}

impl<'a> HeapArray<'a> {
    pub fn new(env: &mut Env, object: &'a JObject) -> Result<Self> {
        for (class, (_, element_bytes)) in array_classes(env)?.iter().zip(ARRAY_CLASSES) {
            if !object.is_null() && env.is_instance_of(object, class)? {
                let (env, array) = (env.get_raw(), object.as_raw());
                // SAFETY: it is an array, and the environment is this thread's.
                let length = unsafe { ((**env).v1_2.GetArrayLength)(env, array) };
                return Ok(Self { env, array, bytes: length as usize * element_bytes, reference: PhantomData });
            }
        }
        Err(Error::Argument("not a primitive array".into()))
    }

    /// `mode` says whether to keep changes, on a JVM that hands out a copy.
    fn enter(&self, mode: sys::jint) -> runtime::Result<Region<'_>> {
        // SAFETY: the reference is alive, and the region calls nothing else in JNI before it is released.
        let start = unsafe { ((**self.env).v1_2.GetPrimitiveArrayCritical)(self.env, self.array, ptr::null_mut()) };
        if start.is_null() {
            return Err(runtime::Error::Internal("the JVM could not give access to an array".into()));
        }
        Ok(Region { array: self, start: start.cast(), mode })
    }
}

impl HostArray for HeapArray<'_> {
    fn byte_len(&self) -> usize {
        self.bytes
    }

    fn read(&self, visit: &mut dyn FnMut(&[u8])) -> runtime::Result<()> {
        let region = self.enter(sys::JNI_ABORT)?;
        // SAFETY: the array stays put within the region. Java code that writes it meanwhile can only change bytes.
        visit(unsafe { slice::from_raw_parts(region.start, self.bytes) });
        Ok(())
    }

    fn write(&mut self, visit: &mut dyn FnMut(&mut [u8])) -> runtime::Result<()> {
        let region = self.enter(0)?;
        // SAFETY: as in `read`.
        visit(unsafe { slice::from_raw_parts_mut(region.start, self.bytes) });
        Ok(())
    }
}

/// Released on drop, so that a panic cannot leave the garbage collector locked out.
struct Region<'a> {
    array: &'a HeapArray<'a>,
    start: *mut u8,
    mode: sys::jint,
}

impl Drop for Region<'_> {
    fn drop(&mut self) {
        let HeapArray { env, array, .. } = *self.array;
        // SAFETY: this ends the region that `enter` began.
        unsafe { ((**env).v1_2.ReleasePrimitiveArrayCritical)(env, array, self.start.cast(), self.mode) };
    }
}

fn array_classes(env: &mut Env) -> Result<&'static [Global<JClass<'static>>]> {
    static CLASSES: OnceLock<Vec<Global<JClass<'static>>>> = OnceLock::new();
    if let Some(classes) = CLASSES.get() {
        return Ok(classes);
    }
    let find = |&(name, _)| {
        let class = env.find_class::<&JNIStr>(name)?;
        env.new_global_ref(class)
    };
    let classes = ARRAY_CLASSES.iter().map(find).collect::<jni::errors::Result<_>>()?;
    Ok(CLASSES.get_or_init(|| classes))
}
