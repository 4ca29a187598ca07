//! cuDNN 9.

use std::sync::Arc;

use cortado_ir::Routine::{AveragePool2d, Conv2d, LogSoftmax, MaxPool2d, Relu, Sigmoid, Softmax, Tanh};
use cortado_runtime::{Error, LibraryCall, Result};

use super::api::{Object, Opaque, api};
use super::{Prepared, Search, addresses, first};
use crate::captures::excluding_captures;
use crate::driver::Driver;

const NCHW: i32 = 0;
const FLOAT: i32 = 0;
const CROSS_CORRELATION: i32 = 1;
/// The default would round inputs to TF32.
const FMA_MATH: i32 = 3;
const PROPAGATE_NAN: i32 = 1;
const DETERMINISTIC: i32 = 1;
const POOL_MAX: i32 = 0;
const POOL_AVERAGE_WITH_PADDING: i32 = 1;
const SIGMOID: i32 = 0;
const RELU: i32 = 1;
const TANH: i32 = 2;
const SOFTMAX_ACCURATE: i32 = 1;
const SOFTMAX_LOG: i32 = 2;
const SOFTMAX_PER_IMAGE: i32 = 0;

/// Room for every algorithm under every kind of math.
const CANDIDATES: usize = 16;
/// A faster convolution is not worth more scratch memory than one part in this many of what is free.
const WORKSPACE_SHARE: usize = 8;
/// From this many multiplications on, algorithms are tried. The heuristic's choice can take 2.5 times as long.
const TRIAL_MULTIPLICATIONS: f64 = 2.5e8;

/// `cudnnConvolutionFwdAlgoPerf_t`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Candidate {
    algorithm: i32,
    status: i32,
    time: f32,
    memory: usize,
    determinism: i32,
    math: i32,
    reserved: [i32; 3],
}

api! {
    library Cudnn, errors Some("cudnnGetErrorString");
    fn cudnnCreate(handle: *mut Opaque);
    fn cudnnDestroy(handle: Opaque);
    fn cudnnSetStream(handle: Opaque, stream: Opaque);
    fn cudnnCreateTensorDescriptor(tensor: *mut Opaque);
    fn cudnnDestroyTensorDescriptor(tensor: Opaque);
    fn cudnnSetTensor4dDescriptor(tensor: Opaque, format: i32, data_type: i32, n: i32, c: i32, h: i32, w: i32);
    fn cudnnCreateFilterDescriptor(filter: *mut Opaque);
    fn cudnnDestroyFilterDescriptor(filter: Opaque);
    fn cudnnSetFilter4dDescriptor(filter: Opaque, data_type: i32, format: i32, k: i32, c: i32, h: i32, w: i32);
    fn cudnnCreateConvolutionDescriptor(convolution: *mut Opaque);
    fn cudnnDestroyConvolutionDescriptor(convolution: Opaque);
    fn cudnnSetConvolution2dDescriptor(convolution: Opaque, pad_h: i32, pad_w: i32, stride_h: i32, stride_w: i32,
        dilation_h: i32, dilation_w: i32, mode: i32, compute: i32);
    fn cudnnSetConvolutionMathType(convolution: Opaque, math: i32);
    fn cudnnGetConvolutionForwardAlgorithm_v7(handle: Opaque, input: Opaque, filter: Opaque, convolution: Opaque,
        output: Opaque, wanted: i32, found: *mut i32, candidates: *mut Candidate);
    fn cudnnFindConvolutionForwardAlgorithm(handle: Opaque, input: Opaque, filter: Opaque, convolution: Opaque,
        output: Opaque, wanted: i32, found: *mut i32, candidates: *mut Candidate);
    fn cudnnGetConvolutionForwardWorkspaceSize(handle: Opaque, input: Opaque, filter: Opaque, convolution: Opaque,
        output: Opaque, algorithm: i32, bytes: *mut usize);
    fn cudnnConvolutionForward(handle: Opaque, alpha: *const f32, input: Opaque, x: Opaque, filter: Opaque, w: Opaque,
        convolution: Opaque, algorithm: i32, workspace: Opaque, bytes: usize, beta: *const f32, output: Opaque,
        y: Opaque);
    fn cudnnCreatePoolingDescriptor(pooling: *mut Opaque);
    fn cudnnDestroyPoolingDescriptor(pooling: Opaque);
    fn cudnnSetPooling2dDescriptor(pooling: Opaque, mode: i32, nan: i32, h: i32, w: i32, pad_h: i32, pad_w: i32,
        stride_h: i32, stride_w: i32);
    fn cudnnPoolingForward(handle: Opaque, pooling: Opaque, alpha: *const f32, input: Opaque, x: Opaque,
        beta: *const f32, output: Opaque, y: Opaque);
    fn cudnnCreateActivationDescriptor(activation: *mut Opaque);
    fn cudnnDestroyActivationDescriptor(activation: Opaque);
    fn cudnnSetActivationDescriptor(activation: Opaque, mode: i32, nan: i32, coefficient: f64);
    fn cudnnActivationForward(handle: Opaque, activation: Opaque, alpha: *const f32, input: Opaque, x: Opaque,
        beta: *const f32, output: Opaque, y: Opaque);
    fn cudnnSoftmaxForward(handle: Opaque, algorithm: i32, mode: i32, alpha: *const f32, input: Opaque, x: Opaque,
        beta: *const f32, output: Opaque, y: Opaque);
}

pub struct Handle {
    api: Api,
    handle: Object,
}

impl Handle {
    pub fn open(search: &Search) -> Result<Handle> {
        let api = Api::load(search)?;
        // SAFETY: the two functions are a pair.
        let handle = unsafe { Object::new(api.cudnnDestroy, |handle| api.cudnnCreate(handle))? };
        Ok(Handle { api, handle })
    }

    fn tensor(&self, [n, c, h, w]: [i32; 4]) -> Result<Object> {
        let api = &self.api;
        // SAFETY: the functions are those of one kind of descriptor.
        unsafe {
            let tensor = Object::new(api.cudnnDestroyTensorDescriptor, |it| api.cudnnCreateTensorDescriptor(it))?;
            api.cudnnSetTensor4dDescriptor(tensor.raw, NCHW, FLOAT, n, c, h, w).map(|()| tensor)
        }
    }

    fn activation(&self, mode: i32) -> Result<Operator> {
        let api = &self.api;
        // SAFETY: the functions are those of one kind of descriptor.
        unsafe {
            let it = Object::new(api.cudnnDestroyActivationDescriptor, |it| api.cudnnCreateActivationDescriptor(it))?;
            api.cudnnSetActivationDescriptor(it.raw, mode, PROPAGATE_NAN, 0.0).map(|()| Operator::Activation(it))
        }
    }

    fn pooling(&self, mode: i32, call: &LibraryCall) -> Result<Operator> {
        let (api, [_, _, _, _, height, width, stride, pad]) = (&self.api, first(&call.sizes)?);
        // SAFETY: the functions are those of one kind of descriptor.
        unsafe {
            let it = Object::new(api.cudnnDestroyPoolingDescriptor, |it| api.cudnnCreatePoolingDescriptor(it))?;
            api.cudnnSetPooling2dDescriptor(it.raw, mode, PROPAGATE_NAN, height, width, pad, pad, stride, stride)?;
            Ok(Operator::Pooling(it))
        }
    }

    /// Takes the fastest algorithm that is repeatable and needs a modest workspace.
    fn convolution(&self, call: &LibraryCall, input: Opaque, output: Opaque) -> Result<Operator> {
        let [_, channels, _, _, height, width, stride, padding, filters] = first(&call.sizes)?;
        let factors = shapes(call)?[1].into_iter().chain([channels, height, width]);
        let is_large = factors.map(f64::from).product::<f64>() >= TRIAL_MULTIPLICATIONS;
        let (api, handle, mut free, mut total) = (&self.api, self.handle.raw, 0, 0);
        // SAFETY: each descriptor is given to its own functions, and the pointers are to locals.
        unsafe {
            let filter = Object::new(api.cudnnDestroyFilterDescriptor, |it| api.cudnnCreateFilterDescriptor(it))?;
            let sweep =
                Object::new(api.cudnnDestroyConvolutionDescriptor, |it| api.cudnnCreateConvolutionDescriptor(it))?;
            let (f, s) = (filter.raw, sweep.raw);
            api.cudnnSetFilter4dDescriptor(f, FLOAT, NCHW, filters, channels, height, width)?;
            api.cudnnSetConvolution2dDescriptor(s, padding, padding, stride, stride, 1, 1, CROSS_CORRELATION, FLOAT)?;
            api.cudnnSetConvolutionMathType(s, FMA_MATH)?;
            Driver::get()?.cuMemGetInfo_v2(&mut free, &mut total)?;
            // The last stream may be gone. Trials synchronise the context, and fail where memory is short.
            api.cudnnSetStream(handle, 0)?;
            let rank = |by| self.rank(by, [input, f, s, output]);
            let tried = is_large.then(|| excluding_captures(|| rank(Api::cudnnFindConvolutionForwardAlgorithm)));
            let guessed = rank(Api::cudnnGetConvolutionForwardAlgorithm_v7)?;
            // Ranking tries other kinds of math too.
            api.cudnnSetConvolutionMathType(s, FMA_MATH)?;
            for algorithm in tried.and_then(Result::ok).into_iter().flatten().chain(guessed) {
                let mut bytes = 0;
                let sized =
                    api.cudnnGetConvolutionForwardWorkspaceSize(handle, input, f, s, output, algorithm, &mut bytes);
                if sized.is_ok() && bytes <= free / WORKSPACE_SHARE {
                    return Ok(Operator::Convolution { filter, sweep, algorithm, bytes });
                }
            }
        }
        Err(Error::Driver("cuDNN has no algorithm for this convolution".into()))
    }

    /// The repeatable algorithms, best first.
    ///
    /// # Safety
    /// The descriptors are alive.
    unsafe fn rank(&self, by: Ranking, [input, filter, sweep, output]: [Opaque; 4]) -> Result<Vec<i32>> {
        let (mut candidates, mut found) = ([Candidate::default(); CANDIDATES], 0);
        let (wanted, into) = (CANDIDATES as i32, candidates.as_mut_ptr());
        // SAFETY: the caller's promise, and there is room for the candidates.
        unsafe { by(&self.api, self.handle.raw, input, filter, sweep, output, wanted, &mut found, into)? };
        let is_fit = |it: &&Candidate| (it.status, it.determinism) == (0, DETERMINISTIC);
        Ok(candidates.iter().take(found as usize).filter(is_fit).map(|it| it.algorithm).collect())
    }
}

type Ranking = unsafe fn(&Api, Opaque, Opaque, Opaque, Opaque, Opaque, i32, *mut i32, *mut Candidate) -> Result<()>;

enum Operator {
    Convolution { filter: Object, sweep: Object, algorithm: i32, bytes: usize },
    Pooling(Object),
    Activation(Object),
    Softmax(i32),
}

pub struct Layer {
    input: Object,
    output: Object,
    operator: Operator,
    library: Arc<Handle>,
}

/// Of the input and the output.
fn shapes(call: &LibraryCall) -> Result<[[i32; 4]; 2]> {
    Ok(match call.sizes[..] {
        [n] => [[1, 1, 1, n]; 2],
        [rows, columns] => [[rows, columns, 1, 1]; 2],
        _ => {
            let [batch, channels, height, width, window_height, window_width, stride, padding] = first(&call.sizes)?;
            let steps = |side: i32, window: i32| (side + 2 * padding - window) / stride + 1;
            let filters = call.sizes.get(8).copied().unwrap_or(channels);
            [
                [batch, channels, height, width],
                [batch, filters, steps(height, window_height), steps(width, window_width)],
            ]
        }
    })
}

impl Layer {
    pub fn new(library: Arc<Handle>, call: &LibraryCall) -> Result<Layer> {
        let [input, output] = shapes(call)?;
        let (input, output) = (library.tensor(input)?, library.tensor(output)?);
        let operator = match call.routine {
            Conv2d => library.convolution(call, input.raw, output.raw)?,
            MaxPool2d => library.pooling(POOL_MAX, call)?,
            AveragePool2d => library.pooling(POOL_AVERAGE_WITH_PADDING, call)?,
            Relu => library.activation(RELU)?,
            Sigmoid => library.activation(SIGMOID)?,
            Tanh => library.activation(TANH)?,
            Softmax => Operator::Softmax(SOFTMAX_ACCURATE),
            LogSoftmax => Operator::Softmax(SOFTMAX_LOG),
            other => unreachable!("{other:?} is not a routine of cuDNN"),
        };
        Ok(Layer { input, output, operator, library })
    }
}

impl Prepared for Layer {
    fn workspace_bytes(&self) -> u64 {
        if let Operator::Convolution { bytes, .. } = self.operator { bytes as u64 } else { 0 }
    }

    unsafe fn run(&self, stream: Opaque, call: &LibraryCall) -> Result<()> {
        let (api, handle) = (&self.library.api, self.library.handle.raw);
        let (input, output, [x, y]) = (self.input.raw, self.output.raw, addresses(call)?);
        // SAFETY: the caller's promise.
        unsafe {
            api.cudnnSetStream(handle, stream)?;
            match self.operator {
                Operator::Convolution { ref filter, ref sweep, algorithm, bytes } => {
                    let ([x, w, y], f, s, scratch) = (addresses(call)?, filter.raw, sweep.raw, call.workspace);
                    api.cudnnConvolutionForward(
                        handle, &1., input, x, f, w, s, algorithm, scratch, bytes, &0., output, y,
                    )
                }
                Operator::Pooling(ref it) => api.cudnnPoolingForward(handle, it.raw, &1., input, x, &0., output, y),
                Operator::Activation(ref it) => {
                    api.cudnnActivationForward(handle, it.raw, &1., input, x, &0., output, y)
                }
                Operator::Softmax(kind) => {
                    api.cudnnSoftmaxForward(handle, kind, SOFTMAX_PER_IMAGE, &1., input, x, &0., output, y)
                }
            }
        }
    }
}
