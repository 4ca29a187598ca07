import dev.cortado.*
var gpu = GpuExecutor.open()
int[] a = IntStream.range(0, 5000).toArray()
int combine(int x, int y) { return x + y; }
int[] pairs(int[] x) { int[] r = new int[x.length]; for (int i = 0; i < r.length; i++) r[i] = combine(x[i], x[i]); return r; }
GpuSupplier<int[]> work = () -> pairs(a)
System.out.println("a method: 4999 + 4999 = " + gpu.submit(work).get()[4999])

record Total(long sum) {}
System.out.println("an inline loop and a record: " + gpu.submit(work).thenApplyGpu(x -> { long s = 0; for (int v : x) s += v; return new Total(s); }).get())

try { gpu.launch(() -> { for (int i = 0; i < a.length; i++) a[i] = 1 / a[i]; }).get(); } catch (GpuException e) { System.out.println("a fault: " + e.getCause()); }

{ long before = gpu.stats().compilations(); gpu.submit(work).get(); System.out.println("unchanged code is compiled once: " + (gpu.stats().compilations() == before)); }

// The default engine replaces the method's code in its class, so that the same lambda now means something else.
int combine(int x, int y) { return x * y; }
System.out.println("a method entered again gives the JVM's answer: " + Arrays.equals(work.get(), gpu.submit(work).get()))
System.out.println("the device ran: " + (gpu.stats().kernelLaunches() >= 6))
/exit
