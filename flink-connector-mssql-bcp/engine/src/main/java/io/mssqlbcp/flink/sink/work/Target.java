package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.connection.DatabaseException;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.KnownTables;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.plan.MergeRule;
import io.mssqlbcp.flink.sink.plan.SinkSettings;
import io.mssqlbcp.flink.staging.Marks;
import io.mssqlbcp.flink.staging.StagedRows;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

/**
 * A table in one try at a load, and what its publisher works with.
 *
 * @param tableLock whether inserts lock the whole table
 * @param now the load's time
 * @param rivals takes the {@link RivalKeys}; null if another spelling of a key is the same row
 */
public record Target(
        Session session,
        ScratchTables scratch,
        KnownTables known,
        SinkSettings settings,
        TableDescription table,
        boolean tableLock,
        Shortcuts shortcuts,
        Tally tally,
        OffsetDateTime now,
        WorkTable.@Nullable Refusal rivals) {
    public TableName name() {
        return table.name();
    }

    public MergeRule rule() {
        return settings.rule();
    }

    public Target with(MergeRule rule) {
        return new Target(
                session,
                scratch,
                known,
                settings.with(rule),
                table,
                tableLock,
                shortcuts,
                tally,
                now,
                rivals);
    }

    public boolean allows(Shortcut shortcut) {
        return shortcuts.allow(shortcut);
    }

    public DatabaseException giveUp(Shortcut shortcut, PermanentException refusal) {
        return shortcuts.giveUp(shortcut, refusal).about(name());
    }

    /** The load's time as a value of that column. */
    String nowAs(String column) {
        SqlType type = table.readable(column).type();
        return type.kind() == SqlType.Kind.DATETIMEOFFSET
                ? WorkSql.of(
                        "CAST('{time}' AS {type})",
                        DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS xxx", Locale.ROOT)
                                .format(now),
                        type)
                : WorkSql.of(
                        "CAST(CAST('{time}' AS datetime2(3)) AS {type})",
                        DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS", Locale.ROOT)
                                .format(now),
                        type);
    }

    /** Its marks for a key, with the values of one of its columns. */
    public Marks marks(List<SqlColumn> key, String column) throws SQLException {
        // A key's hash must not depend on the order in which a job names its columns.
        List<String> names = table.columnNames();
        List<SqlColumn> sorted =
                key.stream()
                        .sorted(Comparator.comparing(part -> names.indexOf(part.name())))
                        .toList();
        return new Marks(session, settings.staging(), name(), sorted, table.readable(column));
    }

    /** Runs inserts of these columns, of which one may be the identity. */
    public void inserting(List<SqlColumn> columns, ThrowingRunnable<SQLException> inserts)
            throws SQLException {
        boolean identity = columns.stream().anyMatch(column -> table.isIdentity(column.name()));
        if (identity) {
            StagedRows.setIdentityInsert(session, name(), true);
        }
        inserts.run();
        if (identity) {
            StagedRows.setIdentityInsert(session, name(), false);
        }
    }
}
