package io.mssqlbcp.flink.staging;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.bcp.OwnRows;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.types.JsonObject;
import io.mssqlbcp.flink.types.SqlColumn;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * A row for {@link RejectedRows}.
 *
 * @param change null if it is not known, such as a malformed line
 * @param hold why it must not be retried as it is
 */
public record RejectedRow(
        TableName target,
        String json,
        String reason,
        @Nullable Change change,
        @Nullable String keyJson,
        @Nullable String file,
        @Nullable Long line,
        @Nullable String hold) {

    /** The columns that a writer fills. Pending batches of version 1 have only the first five. */
    public static final Layout LAYOUT =
            OwnTable.REJECTED_ROWS.layout(
                    "target",
                    "row_json",
                    "reason",
                    "file_name",
                    "line_number",
                    "operation",
                    "key_json",
                    "change_order",
                    "sink_options",
                    "hold");

    /** Unlike any other hold, it leaves its key's row in the target out of date. */
    static final String LACKS_VALUES = "It lacks the values that its update left unchanged.";

    /** The table stores these by name. */
    public enum Operation {
        INSERT,
        UPSERT,
        DELETE
    }

    /**
     * What the row was to do.
     *
     * @param key empty for a row to append
     * @param order its place among its load's changes of that key
     * @param options as {@link RetryOptions} stores them
     */
    public record Change(
            List<SqlColumn> key, boolean delete, long order, @Nullable String options) {
        public Operation operation() {
            return delete ? Operation.DELETE : key.isEmpty() ? Operation.INSERT : Operation.UPSERT;
        }
    }

    /** {@code json} is as {@link RowJson} writes it. */
    public static RejectedRow of(TableName target, String json, String reason, Change change) {
        return new RejectedRow(
                target,
                json,
                change.delete() ? "Delete: " + reason : reason,
                change,
                change.key().isEmpty()
                        ? null
                        : JsonObject.parse(json).select(SqlColumn.names(change.key())),
                null,
                null,
                null);
    }

    /** Input that could not be read as a row. */
    public static RejectedRow unreadable(TableName target, String text, String reason) {
        return new RejectedRow(target, text, reason, null, null, null, null, null);
    }

    public RejectedRow from(String source, long sourceLine) {
        return new RejectedRow(target, json, reason, change, keyJson, source, sourceLine, hold);
    }

    public RejectedRow held(String why) {
        return new RejectedRow(target, json, reason, change, keyJson, file, line, why);
    }

    /** With the message that it was to be read from in place of its values. */
    public RejectedRow keptAs(String message) {
        return new RejectedRow(target, message, reason, change, keyJson, file, line, hold);
    }

    /** For an update that was to keep some stored values. */
    public RejectedRow lackingValues() {
        return held(LACKS_VALUES);
    }

    /** With the {@link #LAYOUT}. */
    public RowData values() {
        return OwnRows.row(
                Arrays.asList(
                        target.toString(),
                        json,
                        reason,
                        file,
                        line,
                        change == null ? null : change.operation().name(),
                        keyJson,
                        change == null ? null : change.order(),
                        change == null ? null : change.options(),
                        hold));
    }
}
