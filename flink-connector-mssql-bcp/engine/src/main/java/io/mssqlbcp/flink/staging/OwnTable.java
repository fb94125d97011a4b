package io.mssqlbcp.flink.staging;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.types.Dialect;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * The tables that the connector keeps in its staging schema, and the statements that make them,
 * which the manual also gives to DBAs.
 */
public enum OwnTable {
    /** For {@link Ledger}. */
    LEDGER(
            7,
"""
lineage uniqueidentifier NOT NULL
sequence_number bigint NOT NULL
load_id uniqueidentifier NOT NULL
target nvarchar(517) NOT NULL
row_count bigint NOT NULL
rejected_count bigint NOT NULL
rejected_total bigint NOT NULL
parts int NOT NULL
parts_published int NOT NULL
is_open bit NOT NULL
recorded_load varbinary(max) NULL
published_at datetime2(3) NOT NULL
format_version tinyint NOT NULL DEFAULT 1
inserted_count bigint NULL
updated_count bigint NULL
deleted_count bigint NULL
unchanged_count bigint NULL
duration_ms bigint NULL
job_name nvarchar(400) NULL
checked_rejects bit NULL
PRIMARY KEY CLUSTERED (lineage, sequence_number)
"""),

    /** For {@link RejectedRows}. */
    REJECTED_ROWS(
            7,
"""
target nvarchar(517) NOT NULL
row_json nvarchar(max) NOT NULL
reason nvarchar(max) NOT NULL
file_name nvarchar(max) NULL
line_number bigint NULL
rejected_at datetime2(3) NOT NULL DEFAULT SYSUTCDATETIME()
format_version tinyint NOT NULL DEFAULT 1
id bigint IDENTITY(1, 1) NOT NULL
load_id uniqueidentifier NULL
operation nvarchar(10) NULL
key_json nvarchar(max) NULL
change_order bigint NULL
sink_options nvarchar(max) NULL
hold nvarchar(400) NULL
"""),

    /** For {@link FailedLoads}. */
    FAILED_LOADS(
            0,
"""
target nvarchar(517) NOT NULL
job_name nvarchar(400) NOT NULL
file_path nvarchar(4000) NOT NULL
cause nvarchar(4000) NOT NULL
failed_at datetime2(3) NOT NULL DEFAULT SYSUTCDATETIME()
format_version tinyint NOT NULL DEFAULT 1
"""),

    /** For {@link FileHistory}. */
    FILE_HISTORY(
            0,
"""
table_id int NOT NULL
file_id uniqueidentifier NOT NULL
attempt bigint NOT NULL
load_id uniqueidentifier NOT NULL
target nvarchar(517) NOT NULL
file_name nvarchar(max) NOT NULL
file_size bigint NOT NULL
sha256 nvarchar(64) NOT NULL
rows_loaded bigint NOT NULL
rows_rejected bigint NOT NULL
first_error nvarchar(max) NOT NULL
first_error_line bigint NOT NULL
loaded_at datetime2(3) NOT NULL DEFAULT SYSUTCDATETIME()
format_version tinyint NOT NULL DEFAULT 1
PRIMARY KEY CLUSTERED (table_id, file_id, attempt)
"""),

    /** For {@link OldSpellings}. */
    OLD_SPELLINGS(
            0,
"""
table_id int NOT NULL
key_hash varbinary(32) NOT NULL
format_version tinyint NOT NULL DEFAULT 1
PRIMARY KEY CLUSTERED (table_id, key_hash)
"""),

    /** For {@link Marks}. */
    MARKS(
            0,
"""
table_id int NOT NULL
column_id int NOT NULL
key_hash varbinary(32) NOT NULL
text_value nvarchar(4000) NULL
binary_value varbinary(8000) NULL
float_value float NULL
expires bit NOT NULL
marked_at datetime2(3) NOT NULL DEFAULT SYSUTCDATETIME()
format_version tinyint NOT NULL DEFAULT 1
PRIMARY KEY CLUSTERED (table_id, column_id, key_hash)
"""),

    /** For {@link Replicas}. */
    REPLICAS(
            0,
            """
            target_id uniqueidentifier NOT NULL
            source_id uniqueidentifier NOT NULL
            target nvarchar(517) NOT NULL
            source nvarchar(4000) NOT NULL
            table_id int NOT NULL
            sink_id uniqueidentifier NOT NULL
            source_schema varbinary(max) NOT NULL
            source_time datetime2(3) NULL
            source_position nvarchar(400) NOT NULL
            gap nvarchar(400) NOT NULL
            load_count bigint NOT NULL
            inserted_count bigint NOT NULL
            updated_count bigint NOT NULL
            deleted_count bigint NOT NULL
            lag_ms bigint NULL
            loaded_at datetime2(3) NOT NULL
            format_version tinyint NOT NULL DEFAULT 1
            PRIMARY KEY CLUSTERED (target_id, source_id)
            """),

    /** For {@link ReplicaLoads}. */
    REPLICA_LOADS(
            0,
            """
            target_id uniqueidentifier NOT NULL
            load_number bigint NOT NULL
            id uniqueidentifier NOT NULL
            target nvarchar(517) NOT NULL
            rejected_count bigint NOT NULL
            inserted_count bigint NOT NULL
            updated_count bigint NOT NULL
            deleted_count bigint NOT NULL
            unchanged_count bigint NOT NULL
            duration_ms bigint NOT NULL
            job_name nvarchar(400) NOT NULL
            published_at datetime2(3) NOT NULL DEFAULT SYSUTCDATETIME()
            format_version tinyint NOT NULL DEFAULT 1
            PRIMARY KEY CLUSTERED (target_id, load_number, id)
            """),

    /** For {@link RenamedColumns}. */
    RENAMED_COLUMNS(
            0,
            """
            table_id int NOT NULL
            column_id int NOT NULL
            old_name nvarchar(128) NOT NULL
            source_millis bigint NOT NULL
            source_rank bigint NOT NULL
            format_version tinyint NOT NULL DEFAULT 1
            """),

    /** For {@link WaitingRows}. */
    WAITING_ROWS(
            0,
"""
sink_id uniqueidentifier NOT NULL
ordinal int NOT NULL
table_name nvarchar(128) NOT NULL
target nvarchar(517) NOT NULL
row_count bigint NOT NULL
batch varbinary(max) NOT NULL
format_version tinyint NOT NULL DEFAULT 1
PRIMARY KEY CLUSTERED (sink_id, ordinal)
""");

    private final int addedCount;
    private final String lines;

    /**
     * @param addedCount how many of its last columns a table of version 1 lacks. A login may not be
     *     allowed to add them, so nothing may be lost without them.
     * @param lines a line for each column, and one for the key
     */
    OwnTable(int addedCount, String lines) {
        this.addedCount = addedCount;
        this.lines = lines;
    }

    public String tableName() {
        return name().toLowerCase(Locale.ROOT);
    }

    public String definition(TableName table) {
        return lines.lines().collect(joining(",\n  ", "CREATE TABLE " + table + " (\n  ", "\n)"));
    }

    /** For rows that a writer makes, which fill these columns. */
    Layout layout(String... columns) {
        return new Layout(Stream.of(columns).map(this::column).toList(), List.of());
    }

    private SqlColumn column(String name) {
        String line =
                lines.lines().filter(each -> each.startsWith(name + " ")).findFirst().orElseThrow();
        String[] words = line.split("[ ()]+", -1);
        int size = words[2].equals("max") ? SqlType.MAX : NumberUtils.toInt(words[2]);
        SqlType.Kind kind = SqlType.Kind.valueOf(words[1].toUpperCase(Locale.ROOT));
        return new SqlColumn(name, SqlType.of(kind, size, 0), !line.contains("NOT NULL"));
    }

    /** The statement that must follow the {@link #definition}, if there is one. */
    public Optional<String> afterDefinition(TableName table, Dialect dialect) {
        return switch (this) {
            // It spares a load the rows of other tables, and their locks.
            case REJECTED_ROWS ->
                    Optional.of("CREATE INDEX by_target ON " + table + " (target, operation)");
            // Without it, a load with 5,000 marks would keep those of all other tables out until it
            // commits.
            case MARKS ->
                    Optional.of("ALTER TABLE " + table + " SET (LOCK_ESCALATION = DISABLE)")
                            .filter(any -> dialect.hasSqlServerEngine());
            default -> Optional.empty();
        };
    }

    void create(Session session, TableName table) throws SQLException {
        session.update(definition(table));
        finish(session, table);
    }

    private void finish(Session session, TableName table) throws SQLException {
        Optional<String> statement = afterDefinition(table, session.dialect());
        if (statement.isPresent()) {
            session.update(statement.get());
        }
    }

    private List<String> addedColumns() {
        List<String> columns =
                lines.lines().filter(line -> !line.startsWith("PRIMARY KEY")).toList();
        return columns.subList(columns.size() - addedCount, columns.size());
    }

    /**
     * How many of the later versions' columns it lacks. They are added in their order, so these are
     * the last ones.
     */
    public int missingColumns(Session session, TableName table) throws SQLException {
        String sum =
                addedColumns().stream()
                        .map(column -> column.substring(0, column.indexOf(' ')))
                        .map("CASE WHEN COL_LENGTH(?, '%s') IS NULL THEN 1 ELSE 0 END"::formatted)
                        .collect(joining(" + "));
        Object[] names = Collections.nCopies(addedCount, table.toString()).toArray();
        return (int) session.number("SELECT " + sum, names);
    }

    /** For a table that lacks some columns. */
    public void upgrade(Session session, TableName table) throws SQLException {
        for (String column :
                addedColumns().subList(addedCount - missingColumns(session, table), addedCount)) {
            session.update("ALTER TABLE " + table + " ADD " + column);
        }
        finish(session, table);
    }
}
