// One large call of each library, and a wait. Arguments: the matrices' side, the FFT's length and batch, and the sparse
// matrix's rows and entries in a row.
// Link with -lcublas -lcufft -lcusparse
#include <cublas_v2.h>
#include <cufft.h>
#include <cusparse.h>

#include "bench.cuh"

const float one = 1, zero = 0;

void sgemm(int n) {
    float *a = random_floats(size_t(n) * n), *b = random_floats(size_t(n) * n), *c = allocate<float>(size_t(n) * n);
    cublasHandle_t handle;
    CHECK(cublasCreate(&handle));
    report("sgemm", median_seconds([&] {
        CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n));
        finish();
    }));
}

void fft(int n, int batch) {
    auto* in = (cufftComplex*) random_floats(size_t(2) * n * batch);
    auto* out = allocate<cufftComplex>(size_t(n) * batch);
    cufftHandle plan;
    CHECK(cufftPlan1d(&plan, n, CUFFT_C2C, batch));
    report("fft", median_seconds([&] {
        CHECK(cufftExecC2C(plan, in, out, CUFFT_FORWARD));
        finish();
    }));
}

struct RowStart {
    int each;
    __device__ int operator()(size_t row) const { return int(row) * each; }
};

struct Column {
    int each, width;
    __device__ int operator()(size_t entry) const { return int((entry / each + 3 * (entry % each)) % width); }
};

void spmv(int n, int each) {
    size_t entries = size_t(n) * each, bytes;
    int *starts = generate<int>(n + 1, RowStart{each}), *columns = generate<int>(entries, Column{each, n});
    cusparseHandle_t handle;
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t x, y;
    CHECK(cusparseCreate(&handle));
    CHECK(cusparseCreateCsr(&a, n, n, entries, starts, columns, random_floats(entries), CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&x, n, random_floats(n), CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&y, n, allocate<float>(n), CUDA_R_32F));
    auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    CHECK(cusparseSpMV_bufferSize(handle, plain, &one, a, x, &zero, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
    char* workspace = allocate<char>(bytes + 1);
    report("spmv", median_seconds([&] {
        CHECK(cusparseSpMV(handle, plain, &one, a, x, &zero, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, workspace));
        finish();
    }));
}

int main(int argc, char** argv) {
    require(argc == 6, "five arguments");
    sgemm(std::atoi(argv[1]));
    fft(std::atoi(argv[2]), std::atoi(argv[3]));
    spmv(std::atoi(argv[4]), std::atoi(argv[5]));
}
