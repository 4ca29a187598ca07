package dev.cortado.internal.models;

import java.util.List;

/** The front end reads this class file to learn which models there are, and so loads only those that it needs. */
final class Models {
    private Models() {}

    static List<Class<?>> all() {
        return List.of(
                Adler32Model.class,
                ArrayListModel.class,
                ArraysModel.class,
                ArraysSupportModel.class,
                AtomicBooleanModel.class,
                AtomicIntegerArrayModel.class,
                AtomicIntegerModel.class,
                AtomicLongArrayModel.class,
                AtomicLongModel.class,
                AtomicReferenceModel.class,
                BufferedImageModel.class,
                ByteBufferModel.class,
                CRC32Model.class,
                CollectionModel.class,
                CollectionsModel.class,
                ComparableTimSortModel.class,
                ComparatorModel.class,
                DoubleAccumulatorModel.class,
                DoubleAdderModel.class,
                DoubleBufferModel.class,
                DoubleStreamModel.class,
                DualPivotQuicksortModel.class,
                FloatBufferModel.class,
                ForkJoinPoolModel.class,
                ForkJoinTaskModel.class,
                HashMapModel.class,
                IntBufferModel.class,
                IntStreamModel.class,
                LongAccumulatorModel.class,
                LongAdderModel.class,
                LongBufferModel.class,
                LongStreamModel.class,
                ObjectsModel.class,
                PreconditionsModel.class,
                RandomGeneratorFactoryModel.class,
                RandomModel.class,
                RandomSupportModel.class,
                ScopedMemoryAccessModel.class,
                ShortBufferModel.class,
                SplittableRandomModel.class,
                StreamModel.class,
                StrictMathModel.class,
                StringModel.class,
                TimSortModel.class,
                UnsafeModel.class);
    }
}
