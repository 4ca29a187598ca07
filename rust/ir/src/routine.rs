//! The calls that host code can make into NVIDIA's libraries, and the questions it can ask about index arrays.

use crate::op::named;

named! {
    /// Each is named after the method that defines it, in a `Routines` class of `dev.cortado.ops`. It takes `I32`
    /// sizes, then floating-point factors, then arrays. It writes only the last array, whose type is its precision.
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
