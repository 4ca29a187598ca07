// # Grids and KernelContext
int[] a = IntStream.generate(() -> 1).limit(300).toArray();
int[] sums = new int[2];
// ...
assertArrayEquals(new int[] {256, 44}, sums);

// # Tensor cores
int depth = 32;
int row = 0;
int column = 0;
int n = 8;
float[] c = new float[16 * n];
int twoOnes = 0x3c003c00;
gpu.launch(Grid.of(32).block(32), ctx -> {
    int[] aTile = ctx.allocateIntLocalArray(16 * depth / 2);
    int[] bTile = ctx.allocateIntLocalArray(depth * 8 / 2);
    for (int i = ctx.localIdx; i < aTile.length; i += 32) aTile[i] = twoOnes;
    for (int i = ctx.localIdx; i < bTile.length; i += 32) bTile[i] = twoOnes;
    ctx.localBarrier();
    // ...
}).get();
for (float element : c) assertEquals(depth, element);
