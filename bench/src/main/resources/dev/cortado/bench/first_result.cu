// From the source of a small kernel to its result on the host, through NVRTC. The kernels are those of FirstResult.java.
// Link with -lcuda -lnvrtc
#include <numeric>
#include <string>

#include <cuda.h>
#include <nvrtc.h>

#include "bench.cuh"

constexpr int N = 1024;

std::vector<char> compile(const std::string& expression, const std::string& architecture) {
    std::string source = "extern \"C\" __global__ void map(const int* a, int* out, int n) {"
                         "  int i = blockIdx.x * blockDim.x + threadIdx.x;"
                         "  if (i < n) { int v = a[i]; out[i] = " + expression + "; } }";
    const char* options[] = {architecture.c_str()};
    nvrtcProgram program;
    size_t size;
    CHECK(nvrtcCreateProgram(&program, source.c_str(), "map.cu", 0, nullptr, nullptr));
    CHECK(nvrtcCompileProgram(program, 1, options));
    CHECK(nvrtcGetCUBINSize(program, &size));
    std::vector<char> cubin(size);
    CHECK(nvrtcGetCUBIN(program, cubin.data()));
    CHECK(nvrtcDestroyProgram(&program));
    return cubin;
}

int main() {
    cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, 0));
    std::string architecture = "-arch=sm_" + std::to_string(10 * device.major + device.minor);
    std::vector<int> input(N), output(N);
    std::iota(input.begin(), input.end(), 0);
    int *a = allocate<int>(N), *out = allocate<int>(N), n = N;
    void* arguments[] = {&a, &out, &n};

    std::vector<double> times;
    for (const char* expression : {"v + 1", "v * v - 3", "(v >> 2) ^ v", "v > 99 ? v : -v", "v / 7", "int(v * 0.37f)"}) {
        times.push_back(seconds([&] {
            CUmodule module;
            CUfunction kernel;
            CHECK(cuModuleLoadData(&module, compile(expression, architecture).data()));
            CHECK(cuModuleGetFunction(&kernel, module, "map"));
            CHECK(cudaMemcpy(a, input.data(), N * sizeof(int), cudaMemcpyHostToDevice));
            CHECK(cuLaunchKernel(kernel, N / 256, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr));
            CHECK(cudaMemcpy(output.data(), out, N * sizeof(int), cudaMemcpyDeviceToHost));
        }));
    }
    require(output[N - 1] == int((N - 1) * 0.37f), "the last kernel's answer is right");
    report("first kernel of a process", times[0]);
    report("further kernel", median({times.begin() + 1, times.end()}));
}
