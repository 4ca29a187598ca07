//! A primitive array on Java's heap, visited in critical regions.

use std::marker::PhantomData;
use std::ops::Range;
use std::{ptr, slice};

use cortado_runtime::{self as runtime, Contiguous};
use jni::objects::{JClass, JObject};
use jni::refs::Global;
use jni::strings::JNIString;
use jni::{Env, sys};
use once_cell::sync::OnceCell;

use crate::guard::Result;

/// Each element type's descriptor and size, the commonest first.
const ARRAY_CLASSES: [(char, usize); 8] =
    [('F', 4), ('I', 4), ('D', 8), ('B', 1), ('J', 8), ('S', 2), ('C', 2), ('Z', 1)];

/// Valid on one thread, during one native call.
pub struct PrimitiveArray<'a> {
    env: *mut sys::JNIEnv,
    array: sys::jarray,
    pub element_bytes: usize,
    bytes: usize,
    reference: PhantomData<&'a JObject<'a>>,
}

impl<'a> PrimitiveArray<'a> {
    /// Gives `None` for any other object.
    pub fn new(env: &mut Env, object: &'a JObject) -> Result<Option<Self>> {
        for (class, (_, element_bytes)) in array_classes(env)?.iter().zip(ARRAY_CLASSES) {
            if !object.is_null() && env.is_instance_of(object, class)? {
                let (env, array) = (env.get_raw(), object.as_raw());
                // SAFETY: it is an array, and the environment is this thread's.
                let bytes = unsafe { ((**env).v1_2.GetArrayLength)(env, array) } as usize * element_bytes;
                return Ok(Some(Self { env, array, element_bytes, bytes, reference: PhantomData }));
            }
        }
        Ok(None)
    }

    fn enter(&self, range: &Range<usize>, mode: sys::jint) -> runtime::Result<Region> {
        assert!(range.start <= range.end && range.end <= self.bytes, "{range:?} is not within the array");
        Region::enter(self.env, self.array, mode)
    }
}

impl Contiguous for PrimitiveArray<'_> {
    fn size(&self) -> usize {
        self.bytes
    }

    fn read(&self, range: Range<usize>, visit: &mut dyn FnMut(&[u8])) -> runtime::Result<()> {
        let region = self.enter(&range, sys::JNI_ABORT)?;
        // SAFETY: the array stays put within its region. Java code that writes it meanwhile can only change bytes.
        visit(unsafe { slice::from_raw_parts(region.start.add(range.start), range.len()) });
        Ok(())
    }

    fn write(&mut self, range: Range<usize>, visit: &mut dyn FnMut(&mut [u8])) -> runtime::Result<()> {
        let region = self.enter(&range, 0)?;
        // SAFETY: as in `read`.
        visit(unsafe { slice::from_raw_parts_mut(region.start.add(range.start), range.len()) });
        Ok(())
    }
}

/// Released on drop, so that a panic cannot leave the garbage collector locked out.
struct Region {
    env: *mut sys::JNIEnv,
    array: sys::jarray,
    start: *mut u8,
    mode: sys::jint,
}

impl Region {
    /// `mode` says whether to keep changes, on a JVM that hands out a copy.
    fn enter(env: *mut sys::JNIEnv, array: sys::jarray, mode: sys::jint) -> runtime::Result<Region> {
        // SAFETY: the reference is alive, and the region calls nothing else in JNI before it is released.
        let start = unsafe { ((**env).v1_2.GetPrimitiveArrayCritical)(env, array, ptr::null_mut()) };
        if start.is_null() {
            return Err(runtime::Error::Internal("the JVM could not give access to an array".into()));
        }
        Ok(Region { env, array, start: start.cast(), mode })
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: this ends the region that `enter` began.
        unsafe {
            ((**self.env).v1_2.ReleasePrimitiveArrayCritical)(self.env, self.array, self.start.cast(), self.mode)
        };
    }
}

fn array_classes(env: &mut Env) -> Result<&'static [Global<JClass<'static>>]> {
    static CLASSES: OnceCell<Vec<Global<JClass<'static>>>> = OnceCell::new();
    let find = |(letter, _)| {
        let class = env.find_class(JNIString::new(format!("[{letter}")))?;
        Ok(env.new_global_ref(class)?)
    };
    Ok(CLASSES.get_or_try_init(|| ARRAY_CLASSES.into_iter().map(find).collect::<Result<_>>())?)
}
