// What the workloads' ports and library calls share: the data of the Java classes, checksums, timing and arguments.
#pragma once

#include <map>
#include <string>

#include "bench.cuh"

// Device arrays that last as long as one workload.
class Arena {
    std::vector<void*> arrays;

  public:
    ~Arena() {
        for (void* array : arrays) cudaFree(array);
    }

    template <class T>
    T* keep(T* array) {
        arrays.push_back(array);
        return array;
    }

    template <class T>
    T* zeros(size_t count) {
        T* array = keep(allocate<T>(count));
        CHECK(cudaMemset(array, 0, count * sizeof(T)));
        return array;
    }

    // Data.floats and Data.doubles.
    template <class T = float>
    T* uniform(size_t count, int seed, T low = 0, T high = 1);
};

template <class T>
struct Uniform {
    uint64_t seed;
    T low, high;
    __device__ T operator()(size_t i) const { return low + (high - low) * ((random_bits((seed << 32) + i) >> 8) * 0x1p-24f); }
};

template <class T>
T* Arena::uniform(size_t count, int seed, T low, T high) {
    return keep(generate<T>(count, Uniform<T>{uint64_t(seed), low, high}));
}

struct RowStart {
    size_t n;
    __device__ int operator()(size_t row) const { return 32 * row + (row == 0 || row == n ? 0 : (random_bits(row) >> 8) % 24); }
};

struct Column {
    size_t n;
    __device__ int operator()(size_t k) const { return (k / 32 + k % 64 * 97 + (random_bits(k) >> 8) % 96) % n; }
};

// The operands of SparseMatrixVector.
struct Sparse {
    int *starts, *columns;
    float *values, *x, *y;

    Sparse(Arena& arena, size_t n)
        : starts(arena.keep(generate<int>(n + 1, RowStart{n}))), columns(arena.keep(generate<int>(32 * n, Column{n}))),
          values(arena.uniform(32 * n, 1)), x(arena.uniform(n, 2)), y(arena.zeros<float>(n)) {}
};

// Outputs.checksum.
template <class T>
__global__ void checksum(const T* output, size_t count, double* total) {
    double sum = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        sum += fabs(double(output[i])) * (1 + i % 7);
    }
    atomicAdd(total, sum);
}

// WorkloadSuite.medianSeconds.
template <class Launch>
double brief_median_seconds(Launch launch) {
    auto action = [&] {
        launch();
        finish();
    };
    action();
    std::vector<double> samples;
    for (double total = 0; samples.size() < 3 || (samples.size() < 31 && total < 0.1); total += samples.back()) {
        samples.push_back(seconds(action));
    }
    return median(samples);
}

// One workload at one size.
struct Run : Arena {
    std::string name;
    int n;

    size_t square() const { return size_t(n) * n; }

    // Reports the checksum after one launch, and then the time.
    template <class T, class Launch>
    void measure(const T* output, size_t count, Launch launch) {
        double* total = zeros<double>(1);
        launch();
        checksum<<<512, 256>>>(output, count, total);
        report((name + " checksum").c_str(), read(total));
        report(name.c_str(), brief_median_seconds(launch));
    }
};

// Runs the workloads that arguments of the form NAME=SIZE name, where this program has them.
inline void run_named(int argc, char** argv, const char* column, const std::map<std::string, void (*)(Run&)>& known) {
    for (int i = 1; i < argc; i++) {
        std::string argument = argv[i], name = argument.substr(0, argument.find('='));
        if (known.count(name) == 0) continue;
        Run run;
        run.name = name + " " + column;
        run.n = std::stoi(argument.substr(name.size() + 1));
        known.at(name)(run);
    }
}
