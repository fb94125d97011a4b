package io.mssqlbcp.flink.sink.plan;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.MssqlOptions.CreateTable;
import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.schema.Comments;
import io.mssqlbcp.flink.schema.TableDefinition;
import io.mssqlbcp.flink.types.CreatedTypes;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import org.apache.flink.table.types.logical.RowType;

/**
 * What a statement or a DataStream asks of the sink.
 *
 * @param rowType the fields of the rows that arrive
 * @param declaredType the same fields, typed as a created table should hold them
 * @param namedFields the fields that the statement gives values for
 * @param declaredKey Flink's primary key; empty for none
 * @param zone where instants are taken, unless an option says otherwise
 */
public record SinkRequest(
        SinkSettings settings,
        Purpose purpose,
        RowType rowType,
        RowType declaredType,
        List<Integer> namedFields,
        List<String> declaredKey,
        Comments comments,
        Changes changes,
        ZoneId zone)
        implements Serializable {
    /** The kind of statement. Checkpoints store these by name. */
    public enum Purpose {
        INSERT,
        OVERWRITE,
        CREATE,
        CREATE_IF_MISSING,
        REPLACE
    }

    /** Whether a query updates or deletes rows. */
    public enum Changes {
        NONE,
        SOME,
        /** A saved plan does not tell. */
        UNKNOWN
    }

    /** Whether the table is made anew even if it exists. */
    public boolean replaces() {
        return purpose == Purpose.REPLACE
                || settings.get(MssqlOptions.CREATE_TABLE) == CreateTable.REPLACE;
    }

    /** Whether a missing table is an error. */
    public boolean needsTable() {
        return settings.get(MssqlOptions.CREATE_TABLE) == CreateTable.NEVER
                && (purpose == Purpose.INSERT || purpose == Purpose.OVERWRITE);
    }

    /** Whether an existing table is an error. */
    public boolean needsNoTable() {
        return purpose == Purpose.CREATE && !replaces();
    }

    /** The table to create for these rows. */
    public TableDefinition definition() {
        return TableDefinition.of(declaredType, declaredKey, comments, settings.options());
    }

    boolean updating() {
        return changes == Changes.SOME;
    }

    /** Whether an upsert would apply a query's changes on a key that Flink does not know. */
    public boolean retracts() {
        return changes != Changes.NONE
                && (declaredKey.isEmpty() || settings.options().has(MssqlOptions.UPSERT_KEY));
    }

    /** The request for a server whose columns keep this many digits of a second. */
    SinkRequest withTimeDigits(int digits) {
        return new SinkRequest(
                settings,
                purpose,
                rowType,
                CreatedTypes.withTimeDigits(declaredType, digits),
                namedFields,
                declaredKey,
                comments,
                changes,
                zone);
    }

    /** A plain insert of all fields, whose rows no query retracts. */
    public static SinkRequest of(
            SinkSettings settings,
            RowType rowType,
            RowType declaredType,
            List<String> declaredKey,
            ZoneId zone) {
        return new SinkRequest(
                settings,
                Purpose.INSERT,
                rowType,
                declaredType,
                Lists.indexes(rowType.getFieldCount()),
                declaredKey,
                Comments.NONE,
                Changes.NONE,
                zone);
    }
}
