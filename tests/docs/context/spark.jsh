import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;

SparkConf conf = new SparkConf().setMaster("local[1]").setAppName("docs");
JavaSparkContext spark = new JavaSparkContext(SparkContext.getOrCreate(conf));
JavaRDD<Trade> trades = spark.parallelize(List.of(new Trade(2, 150), new Trade(1, 75), new Trade(3, 10)), 2);

// # A kernel over column batches
// ...
assertEquals(405, total);

// # Tasks, failures and memory
static long sumOfFees(int[] quantity, long[] fees) {
    long sum = 0;
    for (int count : quantity) sum += fees[count];
    return sum;
}

JavaRDD<ColumnBatch> batches = Batcher.of(trades).ints(Trade::quantity).batches(2);
long[] feeByQuantity = {0, 1, 20, 300};
// ...
assertEquals(321, fees);
