// # The order of the loops
int n = 2;
float[] a = {1, 2, 3, 4};
float[] b = {5, 6, 7, 8};
float[] c = {9, 9, 9, 9};
gpu.launch(() -> {
    // ...
}).get();
assertArrayEquals(new float[] {19, 22, 43, 50}, c);
