// cuBLAS on square matrices of 16 and 8 bits, with results of 32. Only its layout for int8 is not the Java loops'.
// Link with -lcublas
#include <type_traits>

#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "bench.cuh"

template <class T>
struct RandomNumber {
    size_t first;
    float scale;
    __device__ T operator()(size_t i) const { return T(RandomFloat{}(first + i) * scale); }
};

template <class Factor, class Sum>
void product(cublasHandle_t cublas, const char* name, int n, cudaDataType factors, cublasOperation_t first,
             float scale) {
    constexpr bool is_integer = std::is_integral_v<Sum>;
    size_t count = size_t(n) * n;
    Factor* a = generate<Factor>(count, RandomNumber<Factor>{0, scale});
    Factor* b = generate<Factor>(count, RandomNumber<Factor>{count, scale});
    Sum *c = allocate<Sum>(count), one = 1, zero = 0;
    report(name, median_seconds([&] {
        CHECK(cublasGemmEx(cublas, first, CUBLAS_OP_N, n, n, n, &one, b, factors, n, a, factors, n, &zero, c,
                           is_integer ? CUDA_R_32I : CUDA_R_32F, n,
                           is_integer ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
        finish();
    }));
}

int main(int argc, char** argv) {
    require(argc == 2, "one argument");
    int n = std::atoi(argv[1]);
    cublasHandle_t cublas;
    CHECK(cublasCreate(&cublas));
    product<__half, float>(cublas, "fp16", n, CUDA_R_16F, CUBLAS_OP_N, 1);
    product<__nv_bfloat16, float>(cublas, "bf16", n, CUDA_R_16BF, CUBLAS_OP_N, 1);
    product<int8_t, int>(cublas, "int8", n, CUDA_R_8I, CUBLAS_OP_T, 127);
    product<float, float>(cublas, "fp32", n, CUDA_R_32F, CUBLAS_OP_N, 1);
}
