package io.mssqlbcp.flink.sink.input;

import io.mssqlbcp.flink.bcp.KeyEncoder;
import io.mssqlbcp.flink.bcp.RowFormat;
import org.apache.flink.api.java.functions.KeySelector;
import org.jspecify.annotations.Nullable;

/** Hashes a row's upsert key, so that all changes to it reach one writer, in order. */
public final class KeyHash<T> implements KeySelector<T, Integer> {
    private static final long serialVersionUID = 1L;

    private final RowAdapter<T> adapter;
    private final RowFormat format;
    private transient @Nullable KeyEncoder keys;

    public KeyHash(RowAdapter<T> adapter, RowFormat format) {
        this.adapter = adapter;
        this.format = format;
    }

    @Override
    public Integer getKey(T record) {
        if (keys == null) {
            keys = new KeyEncoder(format);
        }
        return keys.hash(adapter.toRow().apply(record));
    }
}
