//! The calls that host code can make into NVIDIA's libraries, and the questions it can ask about index arrays.

use smallvec::{SmallVec, smallvec};

use crate::op::named;

named! {
    /// Each is named after the method that defines it, in a `Routines` class of `dev.cortado.ops`. It takes `I32`
    /// sizes and any offsets, then floating-point factors, then arrays. It writes only the last array, whose type is
    /// its precision.
    Routine {
        Gemm = "gemm",
        GemmTf32 = "gemmTF32",
        GemmFp16 = "gemmFP16",
        GemmBf16 = "gemmBF16",
        GemmE4M3 = "gemmE4M3",
        GemmE5M2ByE4M3 = "gemmE5M2ByE4M3",
        GemmBias = "gemmBias",
        GemmBiasRelu = "gemmBiasRelu",
        GemmBiasGelu = "gemmBiasGelu",
        Gemv = "gemv",
        Axpy = "axpy",
        Dot = "dot",
        Nrm2 = "nrm2",
        Fft = "fft",
        FftFromReal = "fftFromReal",
        FftToReal = "fftToReal",
        Conv2d = "conv2d",
        MaxPool2d = "maxPool2d",
        AveragePool2d = "averagePool2d",
        Relu = "relu",
        Sigmoid = "sigmoid",
        Tanh = "tanh",
        Softmax = "softmax",
        LogSoftmax = "logSoftmax",
        Spmv = "spmv",
        Spmm = "spmm",
    }
}

named! {
    /// Each is named as NVIDIA writes it.
    Library {
        Cublas = "cuBLAS",
        CublasLt = "cuBLASLt",
        Cufft = "cuFFT",
        Cudnn = "cuDNN",
        Cusparse = "cuSPARSE",
    }
}

/// What a call does to the elements of its output that lie between its start and its extent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// It writes them all, and reads none, as when `beta` is zero.
    Overwritten,
    /// It reads and writes them all.
    Accumulated,
    /// It may read or write any, and may leave some alone, such as those between the matrices of a batch.
    Partial,
}

impl Routine {
    pub fn library(self) -> Library {
        use Routine::*;
        match self {
            Gemm | GemmTf32 | GemmFp16 | GemmBf16 | Gemv | Axpy | Dot | Nrm2 => Library::Cublas,
            GemmE4M3 | GemmE5M2ByE4M3 | GemmBias | GemmBiasRelu | GemmBiasGelu => Library::CublasLt,
            Fft | FftFromReal | FftToReal => Library::Cufft,
            Conv2d | MaxPool2d | AveragePool2d | Relu | Sigmoid | Tanh | Softmax | LogSoftmax => Library::Cudnn,
            Spmv | Spmm => Library::Cusparse,
        }
    }

    /// Splits a call's integers into its sizes and the offsets of its arrays, which only cuBLAS's routines take.
    pub fn sizes_and_offsets(self, integers: &[i32]) -> (&[i32], &[i32]) {
        let offsets = match self {
            Routine::Axpy | Routine::Nrm2 => 2,
            _ if self.library() == Library::Cublas => 3,
            _ => 0,
        };
        integers.split_at(integers.len().saturating_sub(offsets))
    }

    /// The first element that a call uses of each array, and then zeros.
    pub fn starts(self, integers: &[i32]) -> impl Iterator<Item = i64> {
        self.sizes_and_offsets(integers).1.iter().map(|&offset| offset.into()).chain(std::iter::repeat(0))
    }

    /// The element after the last that a call uses of each array. Host code has checked the sizes.
    ///
    /// # Panics
    /// If these are not as many integers as the routine takes.
    pub fn extents(self, integers: &[i32]) -> SmallVec<[i64; 5]> {
        let lengths = self.lengths(self.sizes_and_offsets(integers).0);
        lengths.iter().zip(self.starts(integers)).map(|(length, start)| start + length).collect()
    }

    fn lengths(self, sizes: &[i32]) -> SmallVec<[i64; 5]> {
        use Routine::*;
        let sizes: SmallVec<[i64; 10]> = sizes.iter().map(|&size| size.into()).collect();
        let spectrum = |rows: i64, n: i64, batch: i64| 2 * rows * (n / 2 + 1) * batch;
        match (self, &sizes[..]) {
            (Gemm, &[_, _, m, n, k, stride_a, stride_b, stride_c, batch]) => {
                let last = batch - 1;
                smallvec![last * stride_a + m * k, last * stride_b + k * n, last * stride_c + m * n]
            }
            (GemmTf32 | GemmFp16 | GemmBf16, &[_, _, m, n, k]) | (GemmE4M3 | GemmE5M2ByE4M3, &[m, n, k]) => {
                smallvec![m * k, k * n, m * n]
            }
            (GemmBias | GemmBiasRelu | GemmBiasGelu, &[_, _, m, n, k]) => smallvec![m * k, k * n, n, m * n],
            (Gemv, &[0, m, n]) => smallvec![m * n, n, m],
            (Gemv, &[_, m, n]) => smallvec![m * n, m, n],
            (Axpy | Relu | Sigmoid | Tanh, &[n]) => smallvec![n, n],
            (Dot, &[n]) => smallvec![n, n, 1],
            (Nrm2, &[n]) => smallvec![n, 1],
            (Fft, &[rows, n, batch, _]) => smallvec![2 * rows * n * batch; 2],
            (FftFromReal, &[rows, n, batch]) => smallvec![rows * n * batch, spectrum(rows, n, batch)],
            (FftToReal, &[rows, n, batch]) => smallvec![spectrum(rows, n, batch), rows * n * batch],
            (
                Conv2d | MaxPool2d | AveragePool2d,
                &[batch, channels, height, width, window_height, window_width, stride, padding, ref filters @ ..],
            ) => {
                let steps = |side, window| (side + 2 * padding - window) / stride + 1;
                let positions = steps(height, window_height) * steps(width, window_width);
                let input = batch * channels * height * width;
                match filters.first() {
                    Some(filters) => {
                        smallvec![input, filters * channels * window_height * window_width, batch * filters * positions]
                    }
                    None => smallvec![input, batch * channels * positions],
                }
            }
            (Softmax | LogSoftmax, &[rows, columns]) => smallvec![rows * columns; 2],
            (Spmv, &[height, width, entries]) => smallvec![height + 1, entries, entries, width, height],
            (Spmm, &[height, width, entries, n]) => smallvec![height + 1, entries, entries, width * n, height * n],
            _ => panic!("{} does not take {} sizes", self.name(), sizes.len()),
        }
    }

    /// What a call does to the extent of its last array, given which of its factors are zero.
    pub fn output(self, integers: &[i32], are_zero: &[bool]) -> Output {
        match (self, self.sizes_and_offsets(integers).0, are_zero) {
            (Routine::Gemm, &[_, _, m, n, _, _, _, stride, batch], _) if batch > 1 && stride != m * n => {
                Output::Partial
            }
            (Routine::Axpy, _, [true]) => Output::Partial,
            (Routine::Axpy, ..) | (_, _, [_, false]) => Output::Accumulated,
            _ => Output::Overwritten,
        }
    }
}

named! {
    /// Each is named after the method of `dev.cortado.ops.Contents` that defines it.
    Statistic {
        Least = "least",
        Greatest = "greatest",
        Descent = "descent",
        RepeatedRow = "repeatedRow",
        RepeatedColumn = "repeatedColumn",
    }
}

impl Statistic {
    /// Whether the array and its count are followed by the starts of its rows, and their count.
    pub fn takes_rows(self) -> bool {
        matches!(self, Statistic::RepeatedRow | Statistic::RepeatedColumn)
    }
}
