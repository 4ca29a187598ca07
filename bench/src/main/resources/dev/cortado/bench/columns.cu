// A device copy, CUB's prefix sums and sorts, and a hash probe, on the data of ColumnData. Scratch memory and outputs
// are allocated beforehand. Arguments: the number of rows, then the rows of a small and of a large join table.
#include <string>

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "bench.cuh"

using Word = unsigned long long;
constexpr int THREADS = 256;

struct RandomInt {
    __host__ __device__ int operator()(size_t i) const { return random_bits(i); }
};

struct RandomLong {
    __device__ long long operator()(size_t i) const { return Word(random_bits(2 * i)) << 32 | random_bits(2 * i + 1); }
};

struct RowNumber {
    __device__ int operator()(size_t i) const { return i; }
};

__host__ __device__ inline uint32_t key_of(uint32_t row) {
    return row * 0x9e3779b1u;
}

// Half of these are in a table of so many rows.
struct ProbeKey {
    uint32_t build_rows;
    __device__ int operator()(size_t i) const { return key_of(random_bits(i) % (2 * build_rows)); }
};

__device__ inline int home(uint32_t key, int slots) {
    uint32_t hash = (key ^ key >> 16) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    return __umulhi(hash ^ hash >> 16, slots);
}

// The slots of HashJoin: a key beside its count, and a sum of payloads. Here a row's payload is its number.
__global__ void build(ulonglong2* table, int slots, int rows) {
    int row = blockIdx.x * THREADS + threadIdx.x;
    if (row >= rows) return;
    int slot = home(key_of(row), slots);
    while (atomicCAS(&table[slot].x, 0, Word(key_of(row)) << 32 | 1) != 0) slot = slot + 1 == slots ? 0 : slot + 1;
    table[slot].y = row;
}

__device__ void add_block_sum(Word* total, Word value) {
    __shared__ cub::BlockReduce<Word, THREADS>::TempStorage storage;
    Word sum = cub::BlockReduce<Word, THREADS>(storage).Sum(value);
    if (threadIdx.x == 0) atomicAdd(total, sum);
    __syncthreads();
}

__global__ void probe(const ulonglong2* __restrict__ table, int slots, const int* __restrict__ keys, int n, Word* totals) {
    Word matches = 0, sum = 0;
    for (int row = blockIdx.x * THREADS + threadIdx.x; row < n; row += gridDim.x * THREADS) {
        uint32_t key = keys[row];
        for (int slot = home(key, slots), left = slots; left > 0; left--, slot = slot + 1 == slots ? 0 : slot + 1) {
            ulonglong2 entry = table[slot];
            if (uint32_t(entry.x) == 0) break;
            if (entry.x >> 32 == key) {
                matches += uint32_t(entry.x);
                sum += entry.y;
                break;
            }
        }
    }
    add_block_sum(totals, matches);
    add_block_sum(totals + 1, sum);
}

// Also prints a checksum of the totals, for ColumnBenchmarks to hold against its own.
void measure_probe(const std::string& name, int n, int build_rows) {
    int slots = 2 * build_rows + 1;
    ulonglong2* table = allocate<ulonglong2>(slots);
    CHECK(cudaMemset(table, 0, slots * sizeof(ulonglong2)));
    build<<<(build_rows + THREADS - 1) / THREADS, THREADS>>>(table, slots, build_rows);
    int* keys = generate<int>(n, ProbeKey{uint32_t(build_rows)});
    Word *totals = allocate<Word>(2), *host;
    CHECK(cudaMallocHost(&host, 2 * sizeof(Word)));
    report(name.c_str(), median_seconds([&] {
        CHECK(cudaMemsetAsync(totals, 0, 2 * sizeof(Word)));
        probe<<<8192, THREADS>>>(table, slots, keys, n, totals);
        CHECK(cudaMemcpyAsync(host, totals, 2 * sizeof(Word), cudaMemcpyDeviceToHost));
        finish();
    }));
    report((name + " checksum").c_str(), (host[0] + host[1]) % 999999937);
}

int main(int argc, char** argv) {
    require(argc == 4, "three arguments");
    int n = std::atoi(argv[1]);
    int *ints = generate<int>(n, RandomInt{}), *out = allocate<int>(n);
    report("copy", median_seconds([&] {
        CHECK(cudaMemcpyAsync(out, ints, n * sizeof(int), cudaMemcpyDeviceToDevice));
        finish();
    }));
    measure_with_scratch("prefix sum, int", [&](void* scratch, size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, ints, out, n);
    });
    require(uint32_t(read(out + n - 1)) - uint32_t(read(out + n - 2)) == random_bits(n - 1), "the last sum");
    measure_with_scratch("sort, int", [&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, ints, out, n);
    });
    require(read(out) <= read(out + n / 2) && read(out + n / 2) <= read(out + n - 1), "the order");
    int *rows = generate<int>(n, RowNumber{}), *order = allocate<int>(n);
    measure_with_scratch("sorted rows, int", [&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, ints, out, rows, order, n);
    });
    require(RandomInt{}(read(order)) == read(out), "the first row");

    long long *longs = generate<long long>(n / 2, RandomLong{}), *long_out = allocate<long long>(n / 2);
    measure_with_scratch("prefix sum, long", [&](void* scratch, size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, longs, long_out, n / 2);
    });
    measure_with_scratch("sort, long", [&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, longs, long_out, n / 2);
    });
    measure_probe("probe, small table", n, std::atoi(argv[2]));
    measure_probe("probe, large table", n, std::atoi(argv[3]));
}
