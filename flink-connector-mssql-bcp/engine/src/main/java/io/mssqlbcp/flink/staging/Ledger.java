package io.mssqlbcp.flink.staging;

import com.google.errorprone.annotations.CompileTimeConstant;
import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.common.SqlVocabulary;
import io.mssqlbcp.flink.connection.BatchedUpdate;
import io.mssqlbcp.flink.connection.DatabaseException;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.Ddl;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;

/**
 * The table with a row for each published load. A transaction first claims the load's row, so that
 * the key settles any race, and confirms it just before {@code COMMIT}.
 */
public final class Ledger {

    /** Few enough that the row locks do not escalate to the table, which other jobs use. */
    private static final int MAX_PRUNED_ROWS = 2000;

    /** For scans, which would wait for any job's claim. A claim itself must wait. */
    static final String PAST_CLAIMS = " WITH (READPAST, READCOMMITTEDLOCK)";

    private static final int FORMAT_VERSION = 1;

    private static final String LINEAGE = "lineage = CAST(? AS uniqueidentifier)";

    /** The job's state and the ledger tell different histories, which no restart can mend. */
    public static final class Diverged extends PermanentException {
        private static final long serialVersionUID = 1L;

        public Diverged(String message) {
            super(message);
        }
    }

    /** A load's place in its sink's history. */
    public record Key(UUID lineage, long sequence) {}

    /**
     * A load's row.
     *
     * @param open whether it was committed between claim and confirmation
     * @param recorded the serialized load, while parts of it are unpublished
     */
    public record Entry(
            UUID loadId, int parts, int partsPublished, boolean open, ByteBuffer recorded) {}

    /** How many rows a load has inserted, updated, deleted, and found as they should be. */
    public record Effects(long inserted, long updated, long deleted, long unchanged) {
        public static final Effects NONE = new Effects(0, 0, 0, 0);

        public Effects plus(Effects other) {
            return new Effects(
                    inserted + other.inserted,
                    updated + other.updated,
                    deleted + other.deleted,
                    unchanged + other.unchanged);
        }
    }

    /** What publishing adds to a load's row. {@code millis} is how long its transaction took. */
    public record Report(long rows, long rejected, Effects effects, String job, long millis) {}

    private final Session session;
    private final StagingSchema schema;
    private final TableName table;
    private int version;

    public Ledger(Session session, StagingSchema schema) {
        this(session, schema, schema.table(OwnTable.LEDGER));
    }

    /** One under another name, to try the protocol on. */
    public Ledger(Session session, StagingSchema schema, TableName table) {
        this.session = session;
        this.schema = schema;
        this.table = table;
    }

    /** Creates it, or brings it up to date if the login may. */
    public void ensureExists() throws SQLException {
        version = LedgerDetails.version(schema.ensureCurrent(session, OwnTable.LEDGER, table));
    }

    /** Returns whether all of these claims were granted. */
    public static boolean claim(Session session, List<BatchedUpdate> claims) throws SQLException {
        try {
            return BatchedUpdate.runTogether(session, claims);
        } catch (PermanentException e) {
            if (e.is(DatabaseException.Kind.DUPLICATE_KEY)) {
                return false;
            }
            throw e;
        }
    }

    /** Claims a load's first part, unless it has a row already, or is not its lineage's next. */
    public BatchedUpdate claimFirst(Key key, UUID loadId, TableName target, int parts) {
        return claim(key, loadId, target, parts, "=");
    }

    /** Claims a parallel part, whose lineage has no row for a load with fewer of those. */
    public BatchedUpdate claimParallel(Key key, UUID loadId, TableName target) {
        return claim(key, loadId, target, 1, "<=");
    }

    private BatchedUpdate claim(
            Key key, UUID loadId, TableName target, int parts, String comparison) {
        String lineage = key.lineage().toString();
        String sql =
                sql(
                        """
                        INSERT INTO {table} (lineage, sequence_number, load_id, target, row_count, rejected_count,
                          rejected_total, parts, parts_published, is_open, published_at)
                        SELECT CAST(? AS uniqueidentifier), ?, CAST(? AS uniqueidentifier), ?, 0, 0,
                          COALESCE(newest.rejected_total, 0), ?, 0, 1, SYSUTCDATETIME()
                        FROM (SELECT 1 AS one) AS anchor LEFT JOIN ({newest}) AS newest ON 1 = 1
                        WHERE COALESCE(newest.sequence_number, 0) {compared} ?\
                        """,
                        newest("sequence_number, rejected_total"),
                        comparison);
        long n = key.sequence();
        return new BatchedUpdate(
                sql,
                List.of(lineage, n, loadId.toString(), target.toString(), parts, lineage, n - 1));
    }

    private String newest(String columns) {
        return sql(
                "SELECT TOP (1) {columns} FROM {table} WHERE {ofLineage} ORDER BY sequence_number"
                        + " DESC",
                columns);
    }

    /** Claims a later part, if exactly the parts before it are published. */
    public BatchedUpdate claimPart(Key key, int part) {
        String sql =
                sql(
                        "UPDATE {table} SET is_open = 1 WHERE parts_published = ? AND is_open = 0"
                                + " AND {isKey}");
        return update(sql, List.of(part), key);
    }

    /** Keeps a load that has several parts, so that a retry of the whole job can finish it. */
    public BatchedUpdate record(Key key, byte[] load) {
        return update(
                sql("UPDATE {table} SET recorded_load = ? WHERE {isKey}"), List.of(load), key);
    }

    /** For a statement that ends with the condition on the key. */
    private static BatchedUpdate update(String sql, List<?> values, Key key) {
        return new BatchedUpdate(
                sql, Lists.concat(values, List.of(key.lineage().toString(), key.sequence())));
    }

    /**
     * Marks the claimed part published. It meets no row if the claim is gone: the server has rolled
     * back, and the driver's {@code commit()} would not tell.
     *
     * @param checkedRejects whether it has put a hold on each rejected row whose key it changes
     */
    public BatchedUpdate confirm(
            Key key, UUID loadId, boolean lastPart, boolean checkedRejects, Report report) {
        String sql =
                sql(
                        """
                        UPDATE {table} SET is_open = 0, parts_published = parts_published + 1,
                          published_at = SYSUTCDATETIME(), {addReport}{forgetLoad}{noteCheck}
                        WHERE load_id = CAST(? AS uniqueidentifier) AND is_open = 1 AND {isKey}\
                        """,
                        addReport(),
                        lastPart ? ", recorded_load = NULL" : "",
                        checkedRejects && version > 2 ? ", checked_rejects = 1" : "");
        return update(sql, Lists.concat(valuesOf(report), List.of(loadId.toString())), key);
    }

    /** The assignments that take the {@link #valuesOf} a report. */
    private String addReport() {
        return "row_count = row_count + ?, rejected_count = rejected_count + ?, rejected_total ="
                + " rejected_total + ?"
                + (version > 1 ? LedgerDetails.ASSIGNMENTS : "");
    }

    private List<Object> valuesOf(Report report) {
        List<Object> counts = List.of(report.rows(), report.rejected(), report.rejected());
        return version > 1 ? Lists.concat(counts, LedgerDetails.values(report)) : counts;
    }

    /** Counts rows that have waited, and came out while their sink had no load. */
    public Optional<BatchedUpdate> addToNewest(UUID lineage, Report report) throws SQLException {
        long newest = newestSequence(lineage);
        String sql = sql("UPDATE {table} SET {addReport} WHERE {isKey}", addReport());
        return newest == 0
                ? Optional.empty()
                : Optional.of(update(sql, valuesOf(report), new Key(lineage, newest)));
    }

    public Optional<Entry> find(Key key) throws SQLException {
        String sql =
                sql(
                        "SELECT load_id, parts, parts_published, is_open, recorded_load,"
                                + " format_version FROM {table} WHERE {isKey}");
        return session.query(sql, this::entry, key.lineage().toString(), key.sequence()).stream()
                .findFirst();
    }

    private Entry entry(ResultSet row) throws SQLException {
        if (row.getInt(6) > FORMAT_VERSION) {
            throw new PermanentException(
                    "The load's row in %s has format %s, which a newer release of the connector wrote. Restore the job with that release."
                            .formatted(table, row.getInt(6)));
        }
        return new Entry(
                UUID.fromString(row.getString(1)),
                row.getInt(2),
                row.getInt(3),
                row.getBoolean(4),
                ByteBuffer.wrap(Objects.requireNonNullElse(row.getBytes(5), new byte[0])));
    }

    /** The loads that a history would show. */
    public long countPublished() throws SQLException {
        return session.number("SELECT COUNT_BIG(*) FROM " + table + PAST_CLAIMS);
    }

    /** The lineage's highest sequence number, or 0. */
    public long newestSequence(UUID lineage) throws SQLException {
        return session.number("SELECT (" + newest("sequence_number") + ")", lineage.toString());
    }

    /** The rows that the lineage has rejected so far. */
    public long rejectedTotal(UUID lineage) throws SQLException {
        return session.number("SELECT (" + newest("rejected_total") + ")", lineage.toString());
    }

    /**
     * Removes some of a lineage's old rows, oldest first, and returns how many. It reads only the
     * ends of that lineage's key range, so it costs the same in a ledger of any size.
     *
     * <p>The hour before {@code newest} stays whatever the retention: the latest checkpoint may
     * still hold those loads, and a restore must find that they were published.
     */
    public long prune(Key newest, Duration retention) throws SQLException {
        String lineage = newest.lineage().toString();
        long oldest =
                session.number(
                        sql("SELECT MIN(sequence_number) FROM {table} WHERE {ofLineage}"), lineage);
        String sql =
                sql(
                        """
                        DELETE FROM {table} WHERE {ofLineage} AND sequence_number < ? AND published_at < {expiry}
                          AND published_at < (SELECT DATEADD(hour, -1, newest.published_at) FROM {table} AS newest WHERE {isKey})\
                        """,
                        Sql.ago(retention));
        long limit = Math.min(newest.sequence(), oldest + MAX_PRUNED_ROWS);
        return session.change(sql, lineage, limit, lineage, newest.sequence());
    }

    /** Prunes every lineage, as those of jobs that have ended are not pruned otherwise. */
    public void pruneAll(Duration retention) throws SQLException {
        if (!new Ddl(session).exists(table)) {
            return;
        }
        String sql =
                sql(
                        "SELECT lineage, MAX(sequence_number) FROM {table}{pastClaims} GROUP BY"
                                + " lineage HAVING COUNT(*) > 1",
                        PAST_CLAIMS);
        for (Key newest :
                session.query(
                        sql, row -> new Key(UUID.fromString(row.getString(1)), row.getLong(2)))) {
            while (prune(newest, retention) > 0) {
                session.commit();
            }
        }
    }

    /** Fills in T-SQL that may name this table, and the conditions on a lineage and on a key. */
    private String sql(@CompileTimeConstant String template, Object... values) {
        return SqlVocabulary.NONE
                .with("table", table)
                .with("ofLineage", LINEAGE)
                .with("isKey", LINEAGE + " AND sequence_number = ?")
                .fill(template, values);
    }
}
