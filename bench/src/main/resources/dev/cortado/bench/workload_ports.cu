// The workloads' loops in CUDA C: a thread for each iteration of the parallel loops, neighbouring threads on neighbouring
// outputs, __restrict__ pointers, no bounds checks, and CUB for the whole-array sum and histogram. Floats use float functions.
// Also measures the two rates behind the floor.
#include <cfloat>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "workloads.cuh"

#define IN const float* __restrict__
#define OUT float* __restrict__
#define LINE(n) <<<((n) + 255) / 256, 256>>>
#define PLANE(n) <<<dim3(((n) + 31) / 32, ((n) + 7) / 8), dim3(32, 8)>>>

__device__ int x_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int y_index() { return blockIdx.y * blockDim.y + threadIdx.y; }

__global__ void saxpy_kernel(float alpha, IN x, IN y, OUT out, int n) {
    int i = x_index();
    if (i < n) out[i] = alpha * x[i] + y[i];
}

void saxpy(Run& run) {
    float *x = run.uniform(run.n, 1), *y = run.uniform(run.n, 2), *out = run.zeros<float>(run.n);
    run.measure(out, run.n, [&] { saxpy_kernel LINE(run.n)(1.5f, x, y, out, run.n); });
}

struct Product {
    const float *x, *y;
    __host__ __device__ float operator()(int i) const { return x[i] * y[i]; }
};

void dot(Run& run) {
    Product product{run.uniform(run.n, 1), run.uniform(run.n, 2)};
    auto products = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), product);
    float* out = run.zeros<float>(1);
    size_t bytes = 0;
    CHECK(cub::DeviceReduce::Sum(nullptr, bytes, products, out, run.n));
    char* scratch = run.zeros<char>(bytes);
    run.measure(out, 1, [&] { CHECK(cub::DeviceReduce::Sum(scratch, bytes, products, out, run.n)); });
}

__global__ void matvec_kernel(IN a, IN x, OUT y, int n) {
    int i = x_index();
    if (i >= n) return;
    float sum = 0;
    for (int j = 0; j < n; j++) sum += a[i * n + j] * x[j];
    y[i] = sum;
}

// A thread a row gives few threads, so small blocks spread them over every multiprocessor.
#define ROWS(n) <<<((n) + 31) / 32, 32>>>

void matvec(Run& run) {
    float *a = run.uniform(run.square(), 1), *x = run.uniform(run.n, 2), *y = run.zeros<float>(run.n);
    run.measure(y, run.n, [&] { matvec_kernel ROWS(run.n)(a, x, y, run.n); });
}

__global__ void matmul_kernel(IN a, IN b, OUT c, int n) {
    int i = y_index(), j = x_index();
    if (i >= n || j >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
    c[i * n + j] = sum;
}

void matmul(Run& run) {
    float *a = run.uniform(run.square(), 1), *b = run.uniform(run.square(), 2), *c = run.zeros<float>(run.square());
    run.measure(c, run.square(), [&] { matmul_kernel PLANE(run.n)(a, b, c, run.n); });
}

__global__ void transpose_kernel(IN a, OUT out, int n) {
    int i = x_index(), j = y_index();
    if (i < n && j < n) out[j * n + i] = a[i * n + j];
}

void transpose(Run& run) {
    float *a = run.uniform(run.square(), 1), *out = run.zeros<float>(run.square());
    run.measure(out, run.square(), [&] { transpose_kernel PLANE(run.n)(a, out, run.n); });
}

constexpr int TAPS = 5;

__global__ void convolve_kernel(IN image, IN weights, OUT out, int n) {
    int y = y_index(), x = x_index();
    if (y >= n || x >= n) return;
    float sum = 0;
    for (int dy = 0; dy < TAPS; dy++) {
        for (int dx = 0; dx < TAPS; dx++) {
            int row = min(max(y + dy - TAPS / 2, 0), n - 1), column = min(max(x + dx - TAPS / 2, 0), n - 1);
            sum += weights[dy * TAPS + dx] * image[row * n + column];
        }
    }
    out[y * n + x] = sum;
}

void convolution(Run& run) {
    float *image = run.uniform(run.square(), 1), *weights = run.uniform(TAPS * TAPS, 2), *out = run.zeros<float>(run.square());
    run.measure(out, run.square(), [&] { convolve_kernel PLANE(run.n)(image, weights, out, run.n); });
}

__global__ void jacobi_kernel(IN now, OUT next, int n) {
    int y = y_index(), x = x_index(), at = y * n + x;
    if (y < 1 || x < 1 || y >= n - 1 || x >= n - 1) return;
    next[at] = 0.25f * (now[at - n] + now[at + n] + now[at - 1] + now[at + 1]);
}

void jacobi(Run& run) {
    size_t count = run.square();
    float *start = run.uniform(count, 1), *now = run.zeros<float>(count), *next = run.zeros<float>(count);
    run.measure(now, count, [&] {
        for (float* grid : {now, next}) CHECK(cudaMemcpyAsync(grid, start, 4 * count, cudaMemcpyDeviceToDevice));
        for (int t = 0; t < 50; t++) {
            jacobi_kernel PLANE(run.n)(now, next, run.n);
            std::swap(now, next);
        }
    });
}

__global__ void nbody_kernel(IN bodies, OUT out, int n) {
    int i = x_index();
    if (i >= n) return;
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        float dx = bodies[4 * j] - bodies[4 * i];
        float dy = bodies[4 * j + 1] - bodies[4 * i + 1];
        float dz = bodies[4 * j + 2] - bodies[4 * i + 2];
        float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float pull = bodies[4 * j + 3] * inverse * inverse * inverse;
        ax += pull * dx;
        ay += pull * dy;
        az += pull * dz;
    }
    out[3 * i] = ax;
    out[3 * i + 1] = ay;
    out[3 * i + 2] = az;
}

void nbody(Run& run) {
    float *bodies = run.uniform(4 * run.n, 1), *out = run.zeros<float>(3 * run.n);
    run.measure(out, 3 * run.n, [&] { nbody_kernel LINE(run.n)(bodies, out, run.n); });
}

__device__ double normal(double d) {
    double k = 1 / (1 + 0.2316419 * fabs(d));
    double sum = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
    double tail = 0.3989422804014327 * exp(-0.5 * d * d) * sum;
    return d > 0 ? 1 - tail : tail;
}

__global__ void black_scholes_kernel(const double* __restrict__ spot, const double* __restrict__ strike,
                                     const double* __restrict__ years, double* __restrict__ prices, int n) {
    constexpr double RATE = 0.02, VOLATILITY = 0.3;
    int i = x_index();
    if (i >= n) return;
    double spread = VOLATILITY * sqrt(years[i]);
    double d1 = (log(spot[i] / strike[i]) + (RATE + VOLATILITY * VOLATILITY / 2) * years[i]) / spread;
    double discounted = strike[i] * exp(-RATE * years[i]);
    double call = spot[i] * normal(d1) - discounted * normal(d1 - spread);
    prices[2 * i] = call;
    prices[2 * i + 1] = call + discounted - spot[i];
}

void black_scholes(Run& run) {
    double *spot = run.uniform(run.n, 1, 5.0, 30.0), *strike = run.uniform(run.n, 2, 1.0, 100.0);
    double *years = run.uniform(run.n, 3, 0.25, 10.0), *prices = run.zeros<double>(2 * run.n);
    run.measure(prices, 2 * run.n, [&] { black_scholes_kernel LINE(run.n)(spot, strike, years, prices, run.n); });
}

__global__ void mandelbrot_kernel(int* __restrict__ steps, int n, float scale) {
    int row = y_index(), column = x_index(), count = 0;
    if (row >= n || column >= n) return;
    float re = column * scale - 2.25f, im = row * scale - 1.5f, x = 0, y = 0;
    while (count < 256 && x * x + y * y <= 4) {
        float next = x * x - y * y + re;
        y = 2 * x * y + im;
        x = next;
        count++;
    }
    steps[row * n + column] = count;
}

void mandelbrot(Run& run) {
    int* steps = run.zeros<int>(run.square());
    run.measure(steps, run.square(), [&] { mandelbrot_kernel PLANE(run.n)(steps, run.n, 3.0f / run.n); });
}

__global__ void kmeans_kernel(IN points, IN centres, int* __restrict__ nearest, int k, int dimensions, int n) {
    int p = x_index(), best = 0;
    if (p >= n) return;
    float least = FLT_MAX;
    for (int c = 0; c < k; c++) {
        float distance = 0;
        for (int d = 0; d < dimensions; d++) {
            float difference = points[p * dimensions + d] - centres[c * dimensions + d];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    nearest[p] = best;
}

void kmeans(Run& run) {
    const int k = 64, dimensions = 16;
    float *points = run.uniform(size_t(run.n) * dimensions, 1), *centres = run.uniform(k * dimensions, 2);
    int* nearest = run.zeros<int>(run.n);
    run.measure(nearest, run.n, [&] { kmeans_kernel LINE(run.n)(points, centres, nearest, k, dimensions, run.n); });
}

__global__ void csr_kernel(const int* __restrict__ starts, const int* __restrict__ columns, IN values, IN x, OUT y, int n) {
    int row = x_index();
    if (row >= n) return;
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}

void csr(Run& run) {
    Sparse m(run, run.n);
    run.measure(m.y, run.n, [&] { csr_kernel LINE(run.n)(m.starts, m.columns, m.values, m.x, m.y, run.n); });
}

__global__ void softmax_kernel(IN a, OUT out, int n) {
    int i = x_index();
    if (i >= n) return;
    float greatest = -INFINITY, sum = 0;
    for (int j = 0; j < n; j++) greatest = fmaxf(greatest, a[i * n + j]);
    for (int j = 0; j < n; j++) sum += out[i * n + j] = expf(a[i * n + j] - greatest);
    for (int j = 0; j < n; j++) out[i * n + j] /= sum;
}

void softmax(Run& run) {
    float *a = run.uniform(run.square(), 1), *out = run.zeros<float>(run.square());
    run.measure(out, run.square(), [&] { softmax_kernel ROWS(run.n)(a, out, run.n); });
}

template <class T, class Function>
__global__ void map_kernel(IN a, T* __restrict__ out, int n, Function function) {
    int i = x_index();
    if (i < n) out[i] = function(a[i]);
}

struct Threshold {
    __device__ int operator()(float v) const { return v < 5 ? 0 : min(255, int(20 * v)); }
};

void pipeline(Run& run) {
    int count = run.n * run.n;
    float *image = run.uniform(count, 1), *weights = run.uniform(TAPS * TAPS, 2), *blurred = run.zeros<float>(count);
    int *levels = run.zeros<int>(count), *bins = run.zeros<int>(256);
    size_t bytes = 0;
    auto histogram = [&](void* scratch) {
        CHECK(cub::DeviceHistogram::HistogramEven(scratch, bytes, levels, bins, 257, 0, 256, count));
    };
    histogram(nullptr);
    char* scratch = run.zeros<char>(bytes);
    run.measure(bins, 256, [&] {
        convolve_kernel PLANE(run.n)(image, weights, blurred, run.n);
        map_kernel LINE(count)(blurred, levels, count, Threshold{});
        histogram(scratch);
    });
}

struct Centre {
    __device__ float operator()(float v) const { return 2 * v - 1; }
};

struct Cube {
    __device__ float operator()(float v) const { return v * v * v; }
};

struct Rectify {
    __device__ float operator()(float v) const { return fmaxf(v, 0); }
};

void chain(Run& run) {
    int n = run.n;
    float *x = run.uniform(n, 1), *centred = run.zeros<float>(n), *cubes = run.zeros<float>(n), *out = run.zeros<float>(n);
    run.measure(out, n, [&] {
        map_kernel LINE(n)(x, centred, n, Centre{});
        map_kernel LINE(n)(centred, cubes, n, Cube{});
        map_kernel LINE(n)(cubes, out, n, Rectify{});
    });
}

constexpr int CHAINS = 8, ROUNDS = 4096;

// Independent chains of fused multiply-adds, which keep every float unit busy.
__global__ void peak_kernel(OUT out, float factor) {
    float values[CHAINS], sum = 0;
    for (int c = 0; c < CHAINS; c++) values[c] = threadIdx.x + c;
#pragma unroll 64
    for (int round = 0; round < ROUNDS; round++) {
        for (float& value : values) value = fmaf(value, factor, 0.5f);
    }
    for (float value : values) sum += value;
    out[x_index()] = sum;
}

void measure_rates() {
    const size_t count = 1 << 28, threads = 1 << 22;
    Arena arena;
    float *from = arena.uniform(count, 1), *to = arena.zeros<float>(count);
    auto copy = [&] { CHECK(cudaMemcpyAsync(to, from, 4 * count, cudaMemcpyDeviceToDevice)); };
    report("copied byte", brief_median_seconds(copy) / (8.0 * count));
    report("float operation", brief_median_seconds([&] { peak_kernel LINE(threads)(to, 0.99f); }) / (2.0 * CHAINS * ROUNDS * threads));
}

int main(int argc, char** argv) {
    measure_rates();
    run_named(argc, argv, "port",
              {{"saxpy", saxpy}, {"dot", dot}, {"matvec", matvec}, {"matmul", matmul}, {"matmul-4099", matmul},
               {"matmul-ikj", matmul}, {"transpose", transpose}, {"convolution", convolution}, {"jacobi", jacobi},
               {"nbody", nbody}, {"black-scholes", black_scholes}, {"mandelbrot", mandelbrot}, {"kmeans", kmeans},
               {"csr", csr}, {"softmax", softmax}, {"pipeline", pipeline}, {"chain", chain}});
}
