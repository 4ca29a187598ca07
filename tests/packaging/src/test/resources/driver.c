// As much of NVIDIA's driver as is called before Cortado gives up on it.
int cuDriverGetVersion(int *version) {
    *version = VERSION;
    return 0;
}

int cuInit(unsigned flags) {
    return INIT_STATUS;
}
