// # Transfers and memory
static int[] differences(int[] a) {
    int[] steps = new int[a.length - 1];
    for (int i = 0; i < steps.length; i++) steps[i] = a[i + 1] - a[i];
    return steps;
}
