package io.mssqlbcp.flink.sink.input;

import io.mssqlbcp.flink.ChangeRecord;
import io.mssqlbcp.flink.types.SqlColumn;
import java.io.Serializable;
import java.util.function.Function;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Reads the strings of an {@linkplain SourceTable#untyped untyped} table by its target's types. */
public interface TextValues extends Serializable {

    /**
     * Reads one column's values.
     *
     * @param read gives Flink's internal value of {@code type}, or null, for a string that is not
     *     null
     */
    record Reader(LogicalType type, Function<StringData, @Nullable Object> read) {}

    /** A writer asks once for each column of each schema. */
    Reader readerOf(SqlColumn column);

    /**
     * The message that a record of an untyped table stands for, as {@code rejected_rows} is to have
     * it.
     */
    String messageOf(ChangeRecord record);
}
