package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.DatabaseException;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.KnownTables;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.plan.MergeRule;
import io.mssqlbcp.flink.sink.plan.SinkSettings;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.staging.Marks;
import io.mssqlbcp.flink.staging.StagedRows;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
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
        WorkTable.@Nullable BadRows rivals) {

    private static final DateTimeFormatter OFFSET = DateTimeFormatter.ofPattern("xxx", Locale.ROOT);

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
                ? Sql.of(
                        "CAST('{time} {offset}' AS {type})",
                        Sql.MILLIS.format(now),
                        OFFSET.format(now),
                        type)
                : Sql.of(
                        "CAST(CAST('{time}' AS datetime2(3)) AS {type})",
                        Sql.MILLIS.format(now),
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

    /**
     * The layout with the table's present names and types, which must still hold what was encoded.
     */
    public Layout current(Layout encoded) throws SQLException {
        return current(encoded, table);
    }

    /** The {@link #current(Layout)} layout of each list of batches of one shape. */
    public List<Layout> current(List<List<Batch>> shapes) throws SQLException {
        List<Layout> layouts = new ArrayList<>();
        for (List<Batch> alike : shapes) {
            layouts.add(current(alike.get(0).layout()));
        }
        return layouts;
    }

    /** The same for a table that may have changed since planning, outside a load's transaction. */
    public static Layout current(Layout layout, TableDescription target) throws SQLException {
        List<SqlColumn> current = new ArrayList<>();
        for (SqlColumn encoded : layout.values()) {
            TableDescription.Column now = target.column(encoded.name()).orElse(null);
            if (now == null || now.type() == null || !now.type().holds(encoded.type())) {
                throw new PermanentException(
                        "A pending load no longer fits: it has column "
                                + Sql.quote(encoded.name())
                                + " as "
                                + encoded.type().declaration()
                                + ", and the table now "
                                + (now == null
                                        ? "lacks it"
                                        : "has it as "
                                                + (now.type() == null
                                                        ? now.typeName()
                                                        : now.type().declaration()))
                                + ". Change the column back, let the job publish, and stop it with"
                                + " a savepoint before changing it again.");
            }
            current.add(new SqlColumn(now.name(), now.type(), now.nullable()));
        }
        return new Layout(current, layout.key(), layout.ordered());
    }

    /** The T-SQL for changes of that layout, matched on its own key. */
    public ChangeStatements changes(Layout encoded) throws SQLException {
        Layout layout = current(encoded);
        return new ChangeStatements(this, layout, layout.keyColumns(), false);
    }
}
