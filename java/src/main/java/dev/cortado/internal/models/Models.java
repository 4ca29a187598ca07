package dev.cortado.internal.models;

import java.util.List;

/** The front end reads this class file to learn which models there are, and so loads only those that it needs. */
final class Models {
    private Models() {}

    static List<Class<?>> all() {
        return List.of(
                AbstractMemorySegmentImplModel.class,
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
                BufferModel.class,
                BufferedImageModel.class,
                ByteBufferHandleModel.class,
                ByteBufferModel.class,
                CRC32Model.class,
                CharBufferModel.class,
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
                MemorySessionImplModel.class,
                ObjectsModel.class,
                PreconditionsModel.class,
                RandomGeneratorFactoryModel.class,
                RandomModel.class,
                RandomSupportModel.class,
                ScopedMemoryAccessModel.class,
                SegmentBulkOperationsModel.class,
                ShortBufferModel.class,
                SplittableRandomModel.class,
                StreamModel.class,
                StrictMathModel.class,
                StringModel.class,
                TimSortModel.class,
                UnsafeModel.class);
    }
}
