//! A primitive array on Java's heap, or the rows of an array of arrays end to end, visited in critical regions.

use std::marker::PhantomData;
use std::ops::Range;
use std::{ptr, slice};

use cortado_runtime::{self as runtime, HostArray};
use jni::objects::{JClass, JIntArray, JObject, JObjectArray};
use jni::refs::Global;
use jni::strings::JNIString;
use jni::{Env, sys};
use once_cell::sync::OnceCell;

use crate::guard::{Error, Result};

/// Each element type's descriptor and size, the commonest first.
const ARRAY_CLASSES: [(char, usize); 8] =
    [('F', 4), ('I', 4), ('D', 8), ('B', 1), ('J', 8), ('S', 2), ('C', 2), ('Z', 1)];

/// Valid on one thread, during one native call.
pub struct HeapArray<'a> {
    env: *mut sys::JNIEnv,
    array: sys::jarray,
    element_bytes: usize,
    bytes: usize,
    /// For an array of rows: the element at which each starts, and then the number of elements. Otherwise empty.
    row_starts: Vec<i32>,
    reference: PhantomData<&'a JObject<'a>>,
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
    /// Each array is followed by the starts of its rows, or by null if it is a primitive array.
    pub fn all(env: &mut Env, objects: &'a [JObject<'a>]) -> Result<Vec<Self>> {
        let one = |[array, starts]: &'a [JObject; 2]| {
            if starts.is_null() { Self::new(env, array) } else { Self::of_rows(env, array, starts) }
        };
        objects.as_chunks().0.iter().map(one).collect()
    }

    pub fn new(env: &mut Env, object: &'a JObject) -> Result<Self> {
        let mut array = Self::of_rank(env, object, 1)?;
        array.bytes = array.length_of(array.array) * array.element_bytes;
        Ok(array)
    }

    fn of_rows(env: &mut Env, rows: &'a JObject, starts: &JObject) -> Result<Self> {
        let mut array = Self::of_rank(env, rows, 2)?;
        let mut row_starts = vec![0; array.length_of(array.array) + 1];
        env.as_cast::<JIntArray>(starts)?.get_region(env, 0, &mut row_starts)?;
        if row_starts[0] != 0 || !row_starts.is_sorted() {
            return Err(Error::Argument("the rows do not lie end to end".into()));
        }
        (array.bytes, array.row_starts) = (row_starts[row_starts.len() - 1] as usize * array.element_bytes, row_starts);
        Ok(array)
    }

    fn of_rank(env: &mut Env, object: &'a JObject, rank: usize) -> Result<Self> {
        for (classes, (_, element_bytes)) in array_classes(env)?.iter().zip(ARRAY_CLASSES) {
            if !object.is_null() && env.is_instance_of(object, &classes[rank - 1])? {
                let (env, array) = (env.get_raw(), object.as_raw());
                return Ok(Self {
                    env,
                    array,
                    element_bytes,
                    bytes: 0,
                    row_starts: Vec::new(),
                    reference: PhantomData,
                });
            }
        }
        Err(Error::Argument("not a primitive array".into()))
    }

    fn length_of(&self, array: sys::jarray) -> usize {
        // SAFETY: it is an array, and the environment is this thread's.
        unsafe { ((**self.env).v1_2.GetArrayLength)(self.env, array) as usize }
    }

    /// Gives `visit` the start and the length of each piece of the range, after its offset in the range.
    fn visit(
        &self,
        range: Range<usize>,
        mode: sys::jint,
        mut visit: impl FnMut(usize, *mut u8, usize),
    ) -> runtime::Result<()> {
        assert!(range.start <= range.end && range.end <= self.bytes, "{range:?} is not within the array");
        if self.row_starts.is_empty() {
            let region = Region::enter(self.env, self.array, mode)?;
            visit(0, region.start.wrapping_add(range.start), range.len());
            return Ok(());
        }
        let offset = |&element: &i32| element as usize * self.element_bytes;
        let first = self.row_starts.partition_point(|start| offset(start) <= range.start) - 1;
        let rows = self.row_starts.windows(2).map(|ends| offset(&ends[0])..offset(&ends[1])).enumerate().skip(first);
        for (index, row) in rows.take_while(|(_, row)| row.start < range.end).filter(|(_, row)| !row.is_empty()) {
            let piece = row.start.max(range.start)..row.end.min(range.end);
            // SAFETY: there is such a row, since there is one fewer than there are starts.
            let array =
                Row(self.env, unsafe { ((**self.env).v1_2.GetObjectArrayElement)(self.env, self.array, index as i32) });
            if array.1.is_null() || self.length_of(array.1) * self.element_bytes != row.len() {
                return Err(runtime::Error::Misuse(format!("row {index} is not as long as it was said to be")));
            }
            let region = Region::enter(self.env, array.1, mode)?;
            visit(piece.start - range.start, region.start.wrapping_add(piece.start - row.start), piece.len());
        }
        Ok(())
    }
}

impl HostArray for HeapArray<'_> {
    fn byte_len(&self) -> usize {
        self.bytes
    }

    fn bytes_of_rows(&self, rows: Range<u64>) -> Range<u64> {
        // A single row may stand for all the rows of an array, as the agent's copy of one does.
        let [_, _, .., last] = self.row_starts[..] else { return 0..self.bytes as u64 };
        let offset = |row| *self.row_starts.get(row as usize).unwrap_or(&last) as u64 * self.element_bytes as u64;
        offset(rows.start)..offset(rows.end)
    }

    fn read(&self, range: Range<usize>, visit: &mut dyn FnMut(usize, &[u8])) -> runtime::Result<()> {
        // SAFETY: the piece stays put within its region. Java code that writes it meanwhile can only change bytes.
        self.visit(range, sys::JNI_ABORT, |at, start, bytes| visit(at, unsafe { slice::from_raw_parts(start, bytes) }))
    }

    fn write(&mut self, range: Range<usize>, visit: &mut dyn FnMut(usize, &mut [u8])) -> runtime::Result<()> {
        // SAFETY: as in `read`.
        self.visit(range, 0, |at, start, bytes| visit(at, unsafe { slice::from_raw_parts_mut(start, bytes) }))
    }
}

/// A local reference, which is deleted on drop.
struct Row(*mut sys::JNIEnv, sys::jobject);

impl Drop for Row {
    fn drop(&mut self) {
        // SAFETY: the reference is this one's own, or null, and its region has ended.
        unsafe { ((**self.0).v1_2.DeleteLocalRef)(self.0, self.1) };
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

/// For each element type, the classes of one and of two dimensions.
fn array_classes(env: &mut Env) -> Result<&'static [[Global<JClass<'static>>; 2]]> {
    static CLASSES: OnceCell<Vec<[Global<JClass<'static>>; 2]>> = OnceCell::new();
    let mut find = |name: String| {
        let class = env.find_class(JNIString::new(name))?;
        env.new_global_ref(class)
    };
    let both = |(letter, _)| Ok([find(format!("[{letter}"))?, find(format!("[[{letter}"))?]);
    Ok(CLASSES.get_or_try_init(|| ARRAY_CLASSES.into_iter().map(both).collect::<Result<_>>())?)
}
