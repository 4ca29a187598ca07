// # Loops
float[] x = {1, 2, 3};
float[] y = {10, 20, 30};
// ...
assertArrayEquals(new float[] {12, 24, 36}, y);

// # Loops (2)
int[] values = {1, 2, 3};
assertEquals(6, gpu.submit(() -> sum(values)).get());

// # Grids
int[] a = IntStream.range(0, 128).toArray();
// ...
assertArrayEquals(IntStream.range(0, 128).map(i -> i ^ 63).toArray(), a);

// # Types
FloatArray a = new FloatArray(new float[] {1, 2, 3});
gpu.launch(() -> {
    for (int i = 0; i < a.getSize(); i++) a.set(i, 2 * a.get(i));
}).get();
assertArrayEquals(new float[] {2, 4, 6}, a.data());
