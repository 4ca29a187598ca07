//! The types and constants of `cuda.h` that are used, as of CUDA 12.0.

use std::ffi::c_void;

/// A pointer that only the driver follows: a context, a stream, an event, a module, a function, a pool or a graph.
pub type Handle = u64;

/// `CUdevice`.
pub type DeviceId = i32;

/// Declares constants by their names in the header, and a test of their values.
macro_rules! constants {
    ($($header_type:ident { $($name:ident = $value:literal,)* })*) => {
        $($(pub const $name: u32 = $value;)*)*

        #[test]
        fn constants_have_the_values_of_the_header() {
            use cudarc::driver::sys;
            $($({
                // SAFETY: each is a C enum of 32 bits. Some are Rust enums there and some are structs, so `as` fails.
                let header = unsafe { std::mem::transmute::<sys::$header_type, u32>(sys::$header_type::$name) };
                assert_eq!($name, header, stringify!($name));
            })*)*
        }
    };
}

constants! {
    CUdevice_attribute {
        CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
        CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE = 36,
        CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH = 37,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
        CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO = 87,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
        CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115,
    }
    CUevent_flags { CU_EVENT_DEFAULT = 0, CU_EVENT_DISABLE_TIMING = 2, }
    CUevent_record_flags { CU_EVENT_RECORD_DEFAULT = 0, CU_EVENT_RECORD_EXTERNAL = 1, }
    CUfunction_attribute {
        CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    }
    CUjit_option {
        CU_JIT_ERROR_LOG_BUFFER = 5,
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
        CU_JIT_OPTIMIZATION_LEVEL = 7,
        CU_JIT_GENERATE_LINE_INFO = 13,
    }
    CUlaunchAttributeID { CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6, }
    CUmemAllocationHandleType { CU_MEM_HANDLE_TYPE_NONE = 0, }
    CUmemAllocationType { CU_MEM_ALLOCATION_TYPE_PINNED = 1, }
    CUmemLocationType { CU_MEM_LOCATION_TYPE_DEVICE = 1, }
    CUmemPool_attribute { CU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4, }
    CUstream_flags { CU_STREAM_NON_BLOCKING = 1, }
    CUstreamCaptureMode { CU_STREAM_CAPTURE_MODE_RELAXED = 2, }
}

pub const CU_MEMHOSTALLOC_PORTABLE: u32 = 1;
pub const CU_MEMHOSTALLOC_DEVICEMAP: u32 = 2;

/// `CUmemPoolProps`.
#[repr(C)]
pub struct PoolProperties {
    pub allocation_type: u32,
    pub handle_types: u32,
    pub location_type: u32,
    pub location: DeviceId,
    pub win32_security_attributes: *mut c_void,
    /// Later drivers read settings here, for which zero is the default.
    pub reserved: [u8; 64],
}

/// `CUDA_KERNEL_NODE_PARAMS_v2`.
#[repr(C)]
pub struct KernelNodeParameters {
    pub function: Handle,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub arguments: *mut *mut c_void,
    pub extra: *mut *mut c_void,
    pub kernel: Handle,
    pub context: Handle,
}

/// `CUlaunchAttribute`, for those whose value is an `int`.
#[repr(C, align(8))]
pub struct LaunchAttribute {
    pub id: u32,
    pub padding: u32,
    pub value: [i32; 16],
}

/// `CUlaunchConfig`.
#[repr(C)]
pub struct LaunchConfiguration {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: Handle,
    pub attributes: *mut LaunchAttribute,
    pub attribute_count: u32,
}

/// `CUgraphExecUpdateResultInfo`.
#[repr(C)]
#[derive(Default)]
pub struct GraphUpdateResult {
    result: u32,
    error_node: Handle,
    error_from_node: Handle,
}

#[cfg(test)]
mod tests {
    use std::alloc::Layout;
    use std::mem::offset_of;

    use cudarc::driver::sys;

    use super::*;

    macro_rules! assert_same_layout {
        ($ours:ty, $header:ty; $($field:ident = $($header_field:ident).+),*) => {
            assert_eq!(Layout::new::<$ours>(), Layout::new::<$header>());
            $(assert_eq!(offset_of!($ours, $field), offset_of!($header, $($header_field).+), stringify!($field));)*
        };
    }

    #[test]
    fn structs_have_the_layouts_of_the_header() {
        assert_same_layout!(PoolProperties, sys::CUmemPoolProps;
            allocation_type = allocType, handle_types = handleTypes, location_type = location.type_,
            location = location.id, win32_security_attributes = win32SecurityAttributes, reserved = reserved);
        assert_same_layout!(KernelNodeParameters, sys::CUDA_KERNEL_NODE_PARAMS;
            function = func, grid = gridDimX, block = blockDimX, shared_bytes = sharedMemBytes,
            arguments = kernelParams, extra = extra, kernel = kern, context = ctx);
        assert_same_layout!(LaunchAttribute, sys::CUlaunchAttribute; id = id, value = value);
        assert_same_layout!(LaunchConfiguration, sys::CUlaunchConfig;
            grid = gridDimX, block = blockDimX, shared_bytes = sharedMemBytes, stream = hStream, attributes = attrs,
            attribute_count = numAttrs);
        assert_same_layout!(GraphUpdateResult, sys::CUgraphExecUpdateResultInfo;
            result = result, error_node = errorNode, error_from_node = errorFromNode);
    }

    #[test]
    fn flags_of_pinned_memory_have_the_values_of_the_header() {
        assert_eq!(CU_MEMHOSTALLOC_PORTABLE, sys::CU_MEMHOSTALLOC_PORTABLE);
        assert_eq!(CU_MEMHOSTALLOC_DEVICEMAP, sys::CU_MEMHOSTALLOC_DEVICEMAP);
    }
}
