// The first four examples of KernelContext, line for line and with no bounds checks, and cuBLAS for the fifth.
// Link with -lcublas
#include <string>

#include <cublas_v2.h>
#include <cuda_fp16.h>

#include "bench.cuh"

constexpr int THREADS = 256;
constexpr int LAUNCHES = 10;
constexpr int BINS = 256;

__global__ void __launch_bounds__(THREADS)
matrix_vector(const float* __restrict__ a, const float* __restrict__ x, float* __restrict__ y, int rows, int columns) {
    constexpr int TILE = 512;
    __shared__ float tile[TILE];
    int thread = threadIdx.x, row = (blockIdx.x * THREADS + thread) / 32, lane = thread % 32;
    float sum = 0;
    for (int start = 0; start < columns; start += TILE) {
        for (int step = 0; step < TILE; step += THREADS) {
            int at = step + thread;
            tile[at] = start + at < columns ? x[start + at] : 0;
        }
        __syncthreads();
        if (row < rows) {
#pragma unroll
            for (int step = 0; step < TILE; step += 32) {
                int at = step + lane;
                float element = start + at < columns ? a[row * columns + start + at] : 0;
                sum = fmaf(element, tile[at], sum);
            }
        }
        __syncthreads();
    }
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
    if (lane == 0 && row < rows) y[row] = sum;
}

constexpr int SUM_RUN = 2048;

__global__ void __launch_bounds__(THREADS) sum_runs(const int* __restrict__ values, int* __restrict__ sums, int n) {
    __shared__ int tree[THREADS];
    int thread = threadIdx.x, sum = 0;
    for (int step = 0; step < SUM_RUN; step += THREADS) {
        int at = blockIdx.x * SUM_RUN + step + thread;
        sum += at < n ? values[at] : 0;
    }
    tree[thread] = sum;
#pragma unroll
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (thread < half) tree[thread] += tree[thread + half];
    }
    if (thread == 0) sums[blockIdx.x] = tree[0];
}

constexpr int COUNT_RUN = 32768;

__global__ void __launch_bounds__(THREADS) count_runs(const int* __restrict__ keys, int* bins, int n, int bin_count) {
    constexpr int BATCH = 8;
    extern __shared__ int counts[];
    int thread = threadIdx.x, batch[BATCH];
    for (int bin = thread; bin < bin_count; bin += THREADS) counts[bin] = 0;
    __syncthreads();
    for (int step = 0; step < COUNT_RUN; step += BATCH * THREADS) {
        int first = blockIdx.x * COUNT_RUN + step + thread;
        for (int k = 0; k < BATCH; k++) batch[k] = first + k * THREADS < n ? keys[first + k * THREADS] : 0;
        for (int k = 0; k < BATCH; k++) {
            if (first + k * THREADS < n) atomicAdd(&counts[batch[k]], 1);
        }
    }
    __syncthreads();
    for (int bin = thread; bin < bin_count; bin += THREADS) atomicAdd(&bins[bin], counts[bin]);
}

constexpr int TILE = 128;

__device__ int place(int thread, int own) {
    return (own >> 2) * (TILE / 2) + thread * 4 + (own & 3);
}

__global__ void __launch_bounds__(THREADS)
sgemm(int n, int k, const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c) {
    constexpr int DEPTH = 16, OWN = 8, A_STRIDE = TILE + 4;
    __shared__ __align__(16) float a_tile[DEPTH * A_STRIDE];
    __shared__ __align__(16) float b_tile[DEPTH * TILE];
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE, high = threadIdx.x >> 4, low = threadIdx.x & 15;
    float sums[OWN][OWN] = {};
    for (int start = 0; start < k; start += DEPTH) {
#pragma unroll
        for (int step = 0; step < TILE; step += 16) {
            a_tile[low * A_STRIDE + step + high] = a[(top + step + high) * k + start + low];
            b_tile[high * TILE + step + low] = b[(start + high) * n + left + step + low];
        }
        __syncthreads();
#pragma unroll
        for (int p = 0; p < DEPTH; p++) {
            for (int i = 0; i < OWN; i++) {
                for (int j = 0; j < OWN; j++) {
                    float x = a_tile[p * A_STRIDE + place(high, i)];
                    sums[i][j] = fmaf(x, b_tile[p * TILE + place(low, j)], sums[i][j]);
                }
            }
        }
        __syncthreads();
    }
    for (int i = 0; i < OWN; i++) {
        for (int j = 0; j < OWN; j++) c[(top + place(high, i)) * n + left + place(low, j)] = sums[i][j];
    }
}

// From -1 to 1, as on the Java side: a card's clock depends on how many bits its data toggles.
template <class T>
struct RandomNumber {
    size_t seed;
    __device__ T operator()(size_t i) const { return T(int(random_bits(seed + i)) * 0x1p-31f); }
};

struct RandomKey {
    __device__ int operator()(size_t i) const { return random_bits(i) % BINS; }
};

template <class Launch>
void measure(const std::string& name, Launch launch) {
    double sample = median_seconds([&] {
        for (int i = 0; i < LAUNCHES; i++) launch();
        finish();
    });
    report(name.c_str(), sample / LAUNCHES);
}

void half_gemm(cublasHandle_t cublas, int n) {
    size_t count = size_t(n) * n;
    __half *a = generate<__half>(count, RandomNumber<__half>{0}), *b = generate<__half>(count, RandomNumber<__half>{count});
    float *c = allocate<float>(count), one = 1, zero = 0;
    measure("tensor-core FP16 GEMM " + std::to_string(n), [&] {
        CHECK(cublasGemmEx(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, CUDA_R_16F, n, a, CUDA_R_16F, n, &zero, c,
                           CUDA_R_32F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    });
}

int main(int argc, char** argv) {
    require(argc == 4, "three arguments");
    int width = std::atoi(argv[1]), side = std::atoi(argv[2]), n = width * width;
    float* a = generate<float>(n, RandomNumber<float>{0});
    float* b = generate<float>(size_t(side) * side, RandomNumber<float>{size_t(n)});
    float* c = allocate<float>(size_t(side) * side);
    measure("tiled matrix-vector", [&] { matrix_vector<<<(width + 7) / 8, THREADS>>>(a, b, c, width, width); });

    int runs = (n - 1) / SUM_RUN + 1;
    int *keys = generate<int>(n, RandomKey{}), *sums = allocate<int>(runs), *bins = allocate<int>(BINS);
    measure("block reduction", [&] { sum_runs<<<runs, THREADS>>>(keys, sums, n); });
    measure("shared histogram", [&] { count_runs<<<(n - 1) / COUNT_RUN + 1, THREADS, 4 * BINS>>>(keys, bins, n, BINS); });
    measure("register-tiled SGEMM " + std::to_string(side),
            [&] { sgemm<<<dim3(side / TILE, side / TILE), THREADS>>>(side, side, a, b, c); });

    cublasHandle_t cublas;
    CHECK(cublasCreate(&cublas));
    half_gemm(cublas, side);
    half_gemm(cublas, std::atoi(argv[3]));
}
