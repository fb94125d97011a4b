package io.mssqlbcp.flink.procedure.check;

import io.mssqlbcp.flink.connection.Retries;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.Alteration;
import io.mssqlbcp.flink.schema.Constraints;
import io.mssqlbcp.flink.schema.Ddl;
import io.mssqlbcp.flink.schema.Describer;
import io.mssqlbcp.flink.schema.ExtendedProperties;
import io.mssqlbcp.flink.schema.Listings;
import io.mssqlbcp.flink.schema.SchemaLocks;
import io.mssqlbcp.flink.schema.TableFeatures;
import io.mssqlbcp.flink.schema.TableStructure;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.apache.flink.util.function.ThrowingRunnable;

/** What keeps one job's swap from stalling other jobs, and a table's readers. */
final class LockChecks {
    static final List<Check> ALL =
            List.of(
                    new Check(
                            "beside open DDL",
                            "A load that creates, replaces or overwrites a table can stall this"
                                    + " database's other jobs. Run it apart from them. "
                                    + LoadChecks.REPORT,
                            LockChecks::besideDdl),
                    new Check(
                            "beside a long reader",
                            "A swap that meets a reader builds its indexes again. Run it when the"
                                    + " table is not in use. "
                                    + LoadChecks.REPORT,
                            LockChecks::besideReader));

    private static final Duration SEVERAL_TRIES = Duration.ofMillis(300);

    private LockChecks() {}

    private static Finding besideDdl(Sandbox sandbox) throws SQLException, InterruptedException {
        TableName parent = sandbox.create("id int PRIMARY KEY");
        TableName table = sandbox.create("id int PRIMARY KEY, n int CHECK (n > 0)");
        boolean related = sandbox.addReference(table, "n", parent);
        TableName swapped = sandbox.create("id int NOT NULL, n int");
        sandbox.run("INSERT INTO " + parent + " VALUES (1)");

        // Like a swap that is building its indexes, it locks rows of every catalog view that is
        // read below.
        TableName made = sandbox.newTable();
        sandbox.other.update("ALTER TABLE " + swapped + " ADD PRIMARY KEY (id)");
        sandbox.other.update(
                "CREATE TABLE " + made + " (id int PRIMARY KEY, n int DEFAULT 1 CHECK (n > 0))");
        new Alteration(sandbox.other, made).rename(sandbox.newTable().table());

        Session session = sandbox.session;
        Listings listings = new Listings(session);
        Check.require(
                listings.tables(table.schema()).contains(table.table()),
                "A table is missing from the list of its schema.");
        long estimate = listings.rowCount(parent);
        new TableFeatures(session, table).isKnownToBeCompressed();
        ExtendedProperties.read(session, table);
        new TableFeatures(session, table).reasonsNotToDrop();
        TableStructure.ifSwitchable(session, new Describer(session).require(parent));
        Check.require(
                Constraints.read(session, table).foreignKeys().size() == (related ? 1 : 0),
                "A table's foreign key is missing from its description.");
        sandbox.publish(sandbox.changes(table, "1|1"));
        sandbox.requireRows(table, "1|1");
        if (estimate != 1 && session.dialect().hasSqlServerEngine()) {
            return Finding.warn(
                    "The server counts " + estimate + " rows in a table of one.",
                    "Grant the login VIEW DEFINITION on the database, or its overwrites delete row"
                            + " by row.");
        }
        return Finding.pass(
                "A table is listed, described and loaded while another session's DDL on other"
                        + " tables is uncommitted.");
    }

    private static Finding besideReader(Sandbox sandbox) throws SQLException {
        Session session = sandbox.session;
        TableName earlier = sandbox.create("id int");
        TableName free = sandbox.create("id int");
        TableName busy = sandbox.create("id int");
        String renamed = sandbox.newTable().table();
        sandbox.run("INSERT INTO " + free + " VALUES (1)", "INSERT INTO " + busy + " VALUES (1)");
        sandbox.other.number("SELECT COUNT(*) FROM " + busy + " WITH (UPDLOCK, HOLDLOCK)");
        session.update("INSERT INTO " + earlier + " VALUES (1)");
        Ddl ddl = new Ddl(session);
        for (ThrowingRunnable<SQLException> blocked :
                List.<ThrowingRunnable<SQLException>>of(
                        () -> ddl.truncate(busy),
                        () -> ddl.drop(busy),
                        () -> new Alteration(session, busy).rename(renamed))) {
            try {
                new SchemaLocks(session)
                        .alterTogether(
                                List.of(free, busy),
                                SEVERAL_TRIES,
                                () -> {
                                    ddl.truncate(free);
                                    blocked.run();
                                });
                throw new Check.Broken(
                        "A table was changed while another transaction was reading it.");
            } catch (Retries.OutOfTime expected) {
                sandbox.requireRows(free, "1");
            }
        }
        boolean released =
                sandbox.other
                        .unlessBlocked(
                                SEVERAL_TRIES,
                                () -> sandbox.other.number("SELECT COUNT(*) FROM " + free))
                        .isPresent();
        sandbox.other.reset();
        ddl.truncate(busy);
        sandbox.requireRows(busy);
        sandbox.requireRows(earlier, "1");
        return released
                ? Finding.pass(
                        "DDL steps back from a table that is in use, and goes on later in the same"
                                + " transaction.")
                : Finding.warn(
                        "While a job waits to swap one table, its other swapped tables stay"
                                + " locked.",
                        "Give the sinks of tables with long readers a 'sink.transaction-group' of"
                                + " their own.");
    }
}
