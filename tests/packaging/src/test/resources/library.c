// A fake of any of NVIDIA's math libraries: as much as is called to learn its version. -D gives the settings.
#include <stddef.h>

#ifndef CUDA
#define CUDA 12090
#endif
#ifndef CUDNN
#define CUDNN 91002
#endif

int cusparseGetProperty(int property, int *value) {
    *value = property == 0 ? 12 : CUDA >= 13000 ? 6 : 5;
    return 0;
}

size_t cudnnGetCudartVersion(void) {
    return CUDA;
}

size_t cudnnGetVersion(void) {
    return CUDNN;
}
