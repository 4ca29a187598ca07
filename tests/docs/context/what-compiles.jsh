// # Arrays of arrays
int n = 3;
long[][] table = gpu.submit(() -> {
    // ...
    return rows;
}).get();
assertArrayEquals(new long[][] {{0}, {0, 1}, {0, 2, 4}}, table);
