package io.mssqlbcp.flink.sink.input;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.sink.plan.Provenance;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Records that each stand for many rows, which the writer itself reads. The rows have their own
 * order numbers, across all writers, and each record leaves a receipt for the {@link Provenance}.
 */
public non-sealed interface Unpacker<T> extends SinkInput<T> {
    /** Takes the rows of one record. */
    interface Rows {
        /** Returns why the row is bad, or else null. The row may be changed once this returns. */
        @Nullable String add(RowData row, long order) throws IOException, InterruptedException;

        /**
         * Keeps a bad row, or fails the job. {@code unread} has the text of the fields that it
         * lacks.
         */
        void reject(long order, String reason, RowData row, Map<Integer, String> unread)
                throws IOException, InterruptedException;

        /** The same for input that is no row at all. */
        void reject(long order, String reason, String text)
                throws IOException, InterruptedException;
    }

    /** A record cannot be loaded, however often it is tried. The message says why. */
    final class UnreadableException extends IOException {
        private static final long serialVersionUID = 1L;

        public UnreadableException(String message) {
            super(message);
        }
    }

    /** Its columns are strings and longs. */
    Layout receiptLayout();

    /** Returns the receipt's values. */
    List<?> unpack(T record, Rows rows) throws IOException, InterruptedException;
}
