// The workloads that a library of the CUDA toolkit computes, in FP32 throughout. cuBLAS is column-major.
// Link with -lcublas -lcusparse
#include <cub/block/block_reduce.cuh>
#include <cublas_v2.h>
#include <cusparse.h>

#include "workloads.cuh"

const float ONE = 1, ZERO = 0;

cublasHandle_t blas(cublasPointerMode_t mode = CUBLAS_POINTER_MODE_HOST) {
    static cublasHandle_t handle;
    if (!handle) CHECK(cublasCreate(&handle));
    CHECK(cublasSetPointerMode(handle, mode));
    return handle;
}

// In place, which moves as many bytes.
void saxpy(Run& run) {
    float *x = run.uniform(run.n, 1), *y = run.uniform(run.n, 2), alpha = 1.5f;
    run.measure(y, run.n, [&] { CHECK(cublasSaxpy(blas(), run.n, &alpha, x, 1, y, 1)); });
}

void dot(Run& run) {
    float *x = run.uniform(run.n, 1), *y = run.uniform(run.n, 2), *out = run.zeros<float>(1);
    run.measure(out, 1, [&] { CHECK(cublasSdot(blas(CUBLAS_POINTER_MODE_DEVICE), run.n, x, 1, y, 1, out)); });
}

void matvec(Run& run) {
    int n = run.n;
    float *a = run.uniform(run.square(), 1), *x = run.uniform(n, 2), *y = run.zeros<float>(n);
    run.measure(y, n, [&] { CHECK(cublasSgemv(blas(), CUBLAS_OP_T, n, n, &ONE, a, n, x, 1, &ZERO, y, 1)); });
}

void matmul(Run& run) {
    int n = run.n;
    float *a = run.uniform(run.square(), 1), *b = run.uniform(run.square(), 2), *c = run.zeros<float>(run.square());
    run.measure(c, run.square(), [&] {
        CHECK(cublasSgemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &ONE, b, n, a, n, &ZERO, c, n));
    });
}

void transpose(Run& run) {
    int n = run.n;
    float *a = run.uniform(run.square(), 1), *out = run.zeros<float>(run.square());
    run.measure(out, run.square(), [&] {
        CHECK(cublasSgeam(blas(), CUBLAS_OP_T, CUBLAS_OP_N, n, n, &ONE, a, n, &ZERO, out, n, out, n));
    });
}

void csr(Run& run) {
    int64_t n = run.n;
    Sparse m(run, n);
    cusparseHandle_t handle;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t x, y;
    CHECK(cusparseCreate(&handle));
    CHECK(cusparseCreateCsr(&matrix, n, n, 32 * n, m.starts, m.columns, m.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&x, n, m.x, CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&y, n, m.y, CUDA_R_32F));
    auto call = [&](auto step, auto last) {
        CHECK(step(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &ONE, matrix, x, &ZERO, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, last));
    };
    size_t bytes;
    call(cusparseSpMV_bufferSize, &bytes);
    char* scratch = run.zeros<char>(bytes + 1);
    call(cusparseSpMV_preprocess, scratch);
    run.measure(m.y, n, [&] { call(cusparseSpMV, scratch); });
}

constexpr int BLOCK = 1024, PER_THREAD = 16;

struct Greater {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// The toolkit has no softmax. This is how libraries write it: a block holds a row in registers, and reduces with CUB.
__global__ void __launch_bounds__(BLOCK, 2) softmax_kernel(const float* __restrict__ a, float* __restrict__ out, int n) {
    using Reduce = cub::BlockReduce<float, BLOCK>;
    __shared__ Reduce::TempStorage storage;
    __shared__ float row_max, row_sum;
    size_t row = size_t(blockIdx.x) * n;
    float values[PER_THREAD], greatest = -INFINITY, sum = 0;
    for (int k = 0, j = threadIdx.x; k < PER_THREAD; k++, j += BLOCK) {
        values[k] = j < n ? a[row + j] : -INFINITY;
        greatest = fmaxf(greatest, values[k]);
    }
    greatest = Reduce(storage).Reduce(greatest, Greater{});
    if (threadIdx.x == 0) row_max = greatest;
    __syncthreads();
    for (float& value : values) sum += value = expf(value - row_max);
    sum = Reduce(storage).Sum(sum);
    if (threadIdx.x == 0) row_sum = sum;
    __syncthreads();
    float scale = 1 / row_sum;
    for (int k = 0, j = threadIdx.x; k < PER_THREAD; k++, j += BLOCK) {
        if (j < n) out[row + j] = values[k] * scale;
    }
}

void softmax(Run& run) {
    require(run.n <= BLOCK * PER_THREAD, "a row fits a block's registers");
    float *a = run.uniform(run.square(), 1), *out = run.zeros<float>(run.square());
    run.measure(out, run.square(), [&] { softmax_kernel<<<run.n, BLOCK>>>(a, out, run.n); });
}

int main(int argc, char** argv) {
    run_named(argc, argv, "library",
              {{"saxpy", saxpy}, {"dot", dot}, {"matvec", matvec}, {"matmul", matmul}, {"matmul-4099", matmul},
               {"matmul-ikj", matmul}, {"transpose", transpose}, {"csr", csr}, {"softmax", softmax}});
}
