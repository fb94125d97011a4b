package io.mssqlbcp.flink.internals;

import java.io.IOException;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.SourceTransformationWrapper;

/**
 * The type of a writer's input. Unless the whole job reuses objects, Flink copies each record for a
 * chained operator, in case that keeps or changes it. A writer does neither, and the copy would
 * cost more than the encoding, so this type's serializer lends the record instead.
 */
public final class BorrowedInput<T> extends GenericTypeInfo<T> {
    private static final long serialVersionUID = 1L;

    private final TypeInformation<T> type;

    private BorrowedInput(TypeInformation<T> type) {
        super(type.getTypeClass());
        this.type = type;
    }

    public static <T> DataStream<T> from(DataStream<T> input) {
        // This wrapper adds no operator and leaves the partitioning alone.
        SourceTransformationWrapper<T> view =
                new SourceTransformationWrapper<>(input.getTransformation());
        view.setOutputType(new BorrowedInput<>(input.getType()));
        return new DataStream<>(input.getExecutionEnvironment(), view);
    }

    @Override
    public TypeSerializer<T> createSerializer(SerializerConfig config) {
        return new Lender<>(type.createSerializer(config));
    }

    private static final class Lender<T> extends TypeSerializer<T> {
        private static final long serialVersionUID = 1L;

        private final TypeSerializer<T> serializer;

        Lender(TypeSerializer<T> serializer) {
            this.serializer = serializer;
        }

        @Override
        public T copy(T from) {
            return from;
        }

        @Override
        public T copy(T from, T reuse) {
            return from;
        }

        @Override
        public void copy(DataInputView source, DataOutputView target) throws IOException {
            serializer.copy(source, target);
        }

        @Override
        public boolean isImmutableType() {
            return serializer.isImmutableType();
        }

        @Override
        public TypeSerializer<T> duplicate() {
            return new Lender<>(serializer.duplicate());
        }

        @Override
        public T createInstance() {
            return serializer.createInstance();
        }

        @Override
        public int getLength() {
            return serializer.getLength();
        }

        @Override
        public void serialize(T record, DataOutputView target) throws IOException {
            serializer.serialize(record, target);
        }

        @Override
        public T deserialize(DataInputView source) throws IOException {
            return serializer.deserialize(source);
        }

        @Override
        public T deserialize(T reuse, DataInputView source) throws IOException {
            return serializer.deserialize(reuse, source);
        }

        @Override
        public TypeSerializerSnapshot<T> snapshotConfiguration() {
            return serializer.snapshotConfiguration();
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Lender<?> lender && serializer.equals(lender.serializer);
        }

        @Override
        public int hashCode() {
            return serializer.hashCode();
        }
    }
}
