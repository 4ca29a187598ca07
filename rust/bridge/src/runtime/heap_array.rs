//! The application's memory, in any of the forms in which Java hands it over.

use std::ops::{Deref, DerefMut};

use cortado_runtime::HostArray;
use jni::objects::{JObject, JObjectArray};
use jni::{Env, jni_str};

use super::off_heap::OffHeap;
use super::packed_array::PackedArray;
use super::primitive_array::PrimitiveArray;
use crate::guard::{Error, Result};

/// Valid on one thread, during one native call.
pub enum HeapArray<'a> {
    Primitive(PrimitiveArray<'a>),
    Packed(PackedArray<'a>),
    OffHeap(OffHeap<'a>),
}

pub fn elements<'l>(env: &mut Env<'l>, array: &JObjectArray<'l>) -> Result<Vec<JObject<'l>>> {
    if array.is_null() {
        return Ok(Vec::new());
    }
    let length = array.len(env)?;
    env.ensure_local_capacity(length + 16)?;
    (0..length).map(|index| Ok(array.get_element(env, index)?)).collect()
}

impl<'a> HeapArray<'a> {
    pub fn all(env: &mut Env, objects: &'a [JObject<'a>]) -> Result<Vec<Self>> {
        objects.iter().map(|object| Self::new(env, object)).collect()
    }

    pub fn new(env: &mut Env, object: &'a JObject) -> Result<Self> {
        if let Some(array) = PrimitiveArray::new(env, object)? {
            return Ok(Self::Primitive(array));
        }
        // A reference that was kept to one of the library's classes would keep its loader from being collected.
        let is_a = |name| {
            env.with_local_frame(1, |env| -> Result<bool> {
                let class = env.find_class(name)?;
                Ok(!object.is_null() && env.is_instance_of(object, class)?)
            })
        };
        if is_a(jni_str!("dev/cortado/internal/compile/PackedArray"))? {
            PackedArray::new(env, object).map(Self::Packed)
        } else if is_a(jni_str!("dev/cortado/internal/compile/OffHeap"))? {
            OffHeap::new(env, object).map(Self::OffHeap)
        } else {
            Err(Error::Argument("not a primitive array".into()))
        }
    }
}

impl<'a> Deref for HeapArray<'a> {
    type Target = dyn HostArray + 'a;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Primitive(array) => array,
            Self::Packed(array) => array,
            Self::OffHeap(span) => span,
        }
    }
}

impl DerefMut for HeapArray<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Primitive(array) => array,
            Self::Packed(array) => array,
            Self::OffHeap(span) => span,
        }
    }
}
