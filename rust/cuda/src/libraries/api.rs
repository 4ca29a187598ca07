//! Declares a library's functions, and owns the objects that they create.

use cortado_runtime::{Address, Result};

use crate::driver::Driver;

/// A pointer that only the library follows: a handle, a descriptor, a stream or a device address.
pub type Opaque = u64;

/// Raw bits. On a little-endian machine a float in the low half is at the same address.
pub type Factor = *const u64;

/// Declares `Api`, with a method for each function that turns its status into a `Result`. `errors` names the function
/// that describes a status, if the library has one.
macro_rules! api {
    (library $library:ident, errors $errors:expr; $(fn $name:ident($($argument:ident: $ty:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            describe: Option<unsafe extern "C" fn(i32) -> *const std::ffi::c_char>,
            $($name: unsafe extern "C" fn($($ty),*) -> i32,)*
        }

        // Destructors are reached through their fields alone.
        #[allow(non_snake_case, dead_code, clippy::too_many_arguments)]
        impl Api {
            pub fn load(search: &super::Search) -> cortado_runtime::Result<Api> {
                let library = search.load(cortado_ir::Library::$library)?;
                let errors: Option<&str> = $errors;
                // SAFETY: the signatures are those of the headers of CUDA 12 and 13, and nothing is ever unloaded.
                unsafe {
                    let describe = errors.map(|name| library.function(name)).transpose()?;
                    Ok(Api { describe, $($name: library.function(stringify!($name))?,)* })
                }
            }

            fn check(&self, function: &str, status: i32) -> cortado_runtime::Result<()> {
                if status == 0 {
                    return Ok(());
                }
                // SAFETY: it takes any status.
                let name = self.describe.map(|describe| unsafe { describe(status) }).filter(|name| !name.is_null());
                // SAFETY: the string is static.
                let name = name.map_or(c"status", |name| unsafe { std::ffi::CStr::from_ptr(name) }).to_string_lossy();
                Err(cortado_runtime::Error::Driver(format!("{function} failed with {name} ({status})")))
            }

            $(unsafe fn $name(&self, $($argument: $ty),*) -> cortado_runtime::Result<()> {
                // SAFETY: the caller keeps the function's own rules.
                self.check(stringify!($name), unsafe { (self.$name)($($argument),*) })
            })*
        }
    };
}
pub(super) use api;

/// A handle or a descriptor, destroyed on drop.
pub struct Object {
    pub raw: Opaque,
    destroy: unsafe extern "C" fn(Opaque) -> i32,
}

impl Object {
    /// # Safety
    /// `destroy` is the destructor of what `create` stores.
    pub unsafe fn new(
        destroy: unsafe extern "C" fn(Opaque) -> i32,
        create: impl FnOnce(*mut Opaque) -> Result<()>,
    ) -> Result<Object> {
        let mut raw = 0;
        create(&mut raw)?;
        Ok(Object { raw, destroy })
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: the promise made to `new`.
        unsafe { (self.destroy)(self.raw) };
    }
}

/// The scratch memory of a cuBLAS or cuBLASLt handle, which would otherwise allocate in the middle of a capture.
pub struct Scratch(pub Address);

impl Scratch {
    /// What NVIDIA recommends for Hopper, and more than earlier cards use.
    pub const BYTES: usize = 32 << 20;

    pub fn new() -> Result<Scratch> {
        let mut address = 0;
        // SAFETY: the pointer is to a local.
        unsafe { Driver::get()?.cuMemAlloc_v2(&mut address, Self::BYTES)? };
        Ok(Scratch(address))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // SAFETY: every call that used it retained its plan, and so its handle, until it had run.
        let _lost = Driver::get().and_then(|driver| unsafe { driver.cuMemFree_v2(self.0) });
    }
}
