package io.mssqlbcp.flink.common;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.streaming.api.operators.util.SimpleVersionedListState;
import org.apache.flink.types.StringValue;
import org.apache.flink.util.function.BiConsumerWithException;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.flink.util.function.ThrowingConsumer;

/**
 * The bytes of something that is stored. Every later release must read them, so a change raises the
 * version and keeps reading the old ones.
 */
public class VersionedFormat<T> implements SimpleVersionedSerializer<T> {
    /** Reads a value as that version has written it. */
    public interface Reader<T> {
        T read(int version, DataInputView in) throws IOException;
    }

    private final int version;
    private final BiConsumerWithException<T, DataOutputView, IOException> writer;
    private final Reader<T> reader;

    public VersionedFormat(
            int version,
            BiConsumerWithException<T, DataOutputView, IOException> writer,
            Reader<T> reader) {
        this.version = version;
        this.writer = writer;
        this.reader = reader;
    }

    @Override
    public int getVersion() {
        return version;
    }

    @Override
    public byte[] serialize(T value) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1024);
        writer.accept(value, out);
        return out.getCopyOfBuffer();
    }

    @Override
    public T deserialize(int stored, byte[] bytes) throws IOException {
        requireKnown(stored, version);
        return reader.read(stored, new DataInputDeserializer(bytes));
    }

    public static void requireKnown(int stored, int newest) throws IOException {
        if (stored > newest) {
            throw new IOException(
                    "This state has format "
                            + stored
                            + ", which a newer release of the connector wrote. Restore it with that"
                            + " release.");
        }
    }

    /** An operator's state of such values, from one of its store's methods. */
    public ListState<T> state(
            FunctionWithException<ListStateDescriptor<byte[]>, ListState<byte[]>, Exception> store,
            String name)
            throws Exception {
        return new SimpleVersionedListState<>(
                store.apply(new ListStateDescriptor<>(name, BytePrimitiveArraySerializer.INSTANCE)),
                this);
    }

    public static <E> void writeList(
            DataOutputView out, List<E> elements, ThrowingConsumer<E, IOException> each)
            throws IOException {
        out.writeInt(elements.size());
        for (E element : elements) {
            each.accept(element);
        }
    }

    public static <E> List<E> readList(DataInputView in, SupplierWithException<E, IOException> each)
            throws IOException {
        List<E> elements = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            elements.add(each.get());
        }
        return elements;
    }

    public static void writeTexts(DataOutputView out, List<String> texts) throws IOException {
        writeList(out, texts, text -> StringValue.writeString(text, out));
    }

    public static List<String> readTexts(DataInputView in) throws IOException {
        return readList(in, () -> StringValue.readString(in));
    }
}
