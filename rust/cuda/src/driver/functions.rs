//! The driver's functions that are used, by the symbols that CUDA 12.0's header binds them to.

use std::ffi::{c_char, c_void};

use cortado_runtime::{Address, Error, Result};
use once_cell::sync::OnceCell;

use super::search::{Installed, installed};
use super::status::Status;
use super::types::{DeviceId, GraphUpdateResult, Handle, KernelNodeParameters, LaunchConfiguration, PoolProperties};

const OLDEST_VERSION: i32 = 12_000;

/// Declares `Driver`, and a test of each signature.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $ty:ty),*);)*) => {
        /// Each function is a field that returns the status, and a method that turns the status into a `Result`.
        #[allow(non_snake_case)]
        pub struct Driver {
            /// The newest CUDA that it supports, 12.8 being 12080.
            pub version: i32,
            $(pub $name: unsafe extern "C" fn($($ty),*) -> Status,)*
        }

        // Some functions are reached through their fields alone.
        #[allow(non_snake_case, dead_code, clippy::too_many_arguments)]
        impl Driver {
            fn resolve(installed: &'static Installed) -> Result<Driver> {
                // SAFETY: the signatures are those of the header.
                unsafe { Ok(Driver { version: installed.version, $($name: installed.function(stringify!($name))?,)* }) }
            }

            $(#[inline]
            pub unsafe fn $name(&self, $($argument: $ty),*) -> Result<()> {
                // SAFETY: the caller keeps the function's own rules.
                self.check(stringify!($name), unsafe { (self.$name)($($argument),*) })
            })*
        }

        #[test]
        fn functions_have_the_signatures_of_the_header() {
            $({
                // Inference gives each parameter the type that it has in cudarc's bindings, which bindgen generated.
                $(let $argument = std::marker::PhantomData;)*
                // SAFETY: it is never called.
                let _infer = || unsafe { cudarc::driver::sys::$name($(signatures::value_of($argument)),*) };
                $(signatures::assert_same::<$ty, _>($argument, stringify!($name $argument));)*
            })*
        }
    };
}

functions! {
    fn cuInit(flags: u32);
    fn cuGetErrorName(status: Status, name: *mut *const c_char);

    fn cuDeviceGetCount(count: *mut i32);
    fn cuDeviceGet(device: *mut DeviceId, ordinal: i32);
    fn cuDeviceGetName(name: *mut c_char, length: i32, device: DeviceId);
    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: DeviceId);
    fn cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: DeviceId);
    fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: DeviceId);
    fn cuCtxSetCurrent(context: Handle);

    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    fn cuMemAlloc_v2(address: *mut Address, bytes: usize);
    fn cuMemFree_v2(address: Address);
    fn cuMemHostAlloc(start: *mut Address, bytes: usize, flags: u32);
    fn cuMemFreeHost(start: Address);
    fn cuMemPoolCreate(pool: *mut Handle, properties: *const PoolProperties);
    fn cuMemPoolSetAttribute(pool: Handle, attribute: u32, value: *mut c_void);
    fn cuMemPoolTrimTo(pool: Handle, bytes_to_keep: usize);
    fn cuMemPoolDestroy(pool: Handle);
    fn cuMemAllocFromPoolAsync(address: *mut Address, bytes: usize, pool: Handle, stream: Handle);
    fn cuMemFreeAsync(address: Address, stream: Handle);

    fn cuMemsetD8Async(address: Address, value: u8, bytes: usize, stream: Handle);
    fn cuMemcpyHtoDAsync_v2(to: Address, from: Address, bytes: usize, stream: Handle);
    fn cuMemcpyDtoHAsync_v2(to: Address, from: Address, bytes: usize, stream: Handle);
    fn cuMemcpyDtoDAsync_v2(to: Address, from: Address, bytes: usize, stream: Handle);

    fn cuStreamCreate(stream: *mut Handle, flags: u32);
    fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32);
    fn cuStreamDestroy_v2(stream: Handle);

    fn cuEventCreate(event: *mut Handle, flags: u32);
    fn cuEventRecordWithFlags(event: Handle, stream: Handle, flags: u32);
    fn cuEventQuery(event: Handle);
    fn cuEventSynchronize(event: Handle);
    fn cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle);
    fn cuEventDestroy_v2(event: Handle);

    fn cuModuleLoadDataEx(module: *mut Handle, image: *const c_void, count: u32, options: *mut u32,
        values: *mut *mut c_void);
    fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    fn cuModuleUnload(module: Handle);
    fn cuFuncGetAttribute(value: *mut i32, attribute: u32, function: Handle);
    fn cuFuncSetAttribute(function: Handle, attribute: u32, value: i32);
    fn cuOccupancyMaxPotentialBlockSize(blocks: *mut i32, threads: *mut i32, function: Handle,
        shared_bytes_for: Option<unsafe extern "C" fn(i32) -> usize>, shared_bytes: usize, max_threads: i32);
    fn cuLaunchKernel(function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Handle, arguments: *mut *mut c_void, extra: *mut *mut c_void);

    fn cuStreamBeginCapture_v2(stream: Handle, mode: u32);
    fn cuLaunchKernelEx(configuration: *const LaunchConfiguration, function: Handle, arguments: *mut *mut c_void,
        extra: *mut *mut c_void);
    fn cuStreamGetCaptureInfo_v2(stream: Handle, state: *mut u32, id: *mut u64, graph: *mut Handle,
        last_nodes: *mut *const Handle, count: *mut usize);
    fn cuStreamEndCapture(stream: Handle, graph: *mut Handle);
    fn cuGraphDestroy(graph: Handle);
    fn cuGraphInstantiateWithFlags(executable: *mut Handle, graph: Handle, flags: u64);
    fn cuGraphExecUpdate_v2(executable: Handle, graph: Handle, result: *mut GraphUpdateResult);
    fn cuGraphExecKernelNodeSetParams_v2(executable: Handle, node: Handle, parameters: *const KernelNodeParameters);
    fn cuGraphLaunch(executable: Handle, stream: Handle);
    fn cuGraphExecDestroy(executable: Handle);
}

impl Driver {
    /// Every function is resolved here, so that no later call can find one missing.
    pub fn get() -> Result<&'static Driver> {
        static DRIVER: OnceCell<Driver> = OnceCell::new();
        DRIVER.get_or_try_init(|| {
            let installed = installed()?;
            if installed.version < OLDEST_VERSION {
                let (major, minor) = (installed.version / 1000, installed.version % 1000 / 10);
                return Err(Error::NoDevice(format!(
                    "NVIDIA's driver is too old: it supports CUDA {major}.{minor}, and 12.0 is the least. \
                     Install driver 525 or later"
                )));
            }
            Driver::resolve(installed)
        })
    }
}

#[cfg(test)]
mod signatures {
    use std::alloc::Layout;
    use std::marker::PhantomData;

    pub fn value_of<T>(_: PhantomData<T>) -> T {
        unreachable!("only its type is used")
    }

    pub fn assert_same<Ours, Header>(_: PhantomData<Header>, parameter: &str) {
        assert_eq!(Layout::new::<Ours>(), Layout::new::<Header>(), "{parameter}");
    }
}
