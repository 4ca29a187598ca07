// Element-wise kernels with 16-byte accesses. Arguments: the number of floats to add and of bytes to map; 0 skips one.
// Each figure is the best of several block sizes.
#include "bench.cuh"

struct UnitFloat {
    uint64_t offset;
    __host__ __device__ float operator()(size_t i) const { return (random_bits(i + offset) >> 8) * 0x1p-24f; }
};

struct RandomByte {
    __host__ __device__ uint8_t operator()(size_t i) const { return uint8_t(random_bits(i)); }
};

__global__ void add(const float4* __restrict__ a, const float4* __restrict__ b, float4* __restrict__ sum, size_t n) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 x = a[i], y = b[i];
    sum[i] = make_float4(x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w);
}

__global__ void threshold(const uint4* __restrict__ pixels, uint4* __restrict__ out, int cut, size_t n) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i >= n) return;
    uint4 v = pixels[i];
    unsigned cuts = cut * 0x01010101u;
    out[i] = make_uint4(__vcmpgtu4(v.x, cuts), __vcmpgtu4(v.y, cuts), __vcmpgtu4(v.z, cuts), __vcmpgtu4(v.w, cuts));
}

template <class Launch>
double best_seconds(size_t threads, Launch launch) {
    double best = 1e9;
    for (unsigned block : {128, 256, 512, 1024}) {
        best = std::min(best, median_seconds([&] {
            launch(unsigned((threads + block - 1) / block), block);
            finish();
        }));
    }
    return best;
}

void float_add(size_t n) {
    UnitFloat first{0}, second{n};
    float *a = generate<float>(n, first), *b = generate<float>(n, second), *sum = allocate<float>(n);
    report("float add", best_seconds(n / 4, [&](unsigned grid, unsigned block) {
        add<<<grid, block>>>((float4*) a, (float4*) b, (float4*) sum, n / 4);
    }));
    require(read(sum + n - 1) == first(n - 1) + second(n - 1), "the last sum is right");
}

void byte_map(size_t n) {
    const int cut = 128;
    uint8_t *pixels = generate<uint8_t>(n, RandomByte{}), *out = allocate<uint8_t>(n);
    report("byte map", best_seconds(n / 16, [&](unsigned grid, unsigned block) {
        threshold<<<grid, block>>>((uint4*) pixels, (uint4*) out, cut, n / 16);
    }));
    for (size_t i = n - 16; i < n; i++) require(read(out + i) == (RandomByte{}(i) > cut ? 255 : 0), "the last bytes are right");
}

int main(int argc, char** argv) {
    require(argc == 3, "two arguments");
    size_t floats = std::atoll(argv[1]), bytes = std::atoll(argv[2]);
    require(floats % 4 == 0 && bytes % 16 == 0, "whole 16-byte groups");
    if (floats > 0) float_add(floats);
    if (bytes > 0) byte_map(bytes);
}
