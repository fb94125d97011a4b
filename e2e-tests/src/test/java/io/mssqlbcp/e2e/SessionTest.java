package io.mssqlbcp.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mssqlbcp.flink.connection.BatchedUpdate;
import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.sink.plan.RunId;
import io.mssqlbcp.flink.sink.writer.BusySignal;
import io.mssqlbcp.flink.staging.Ledger;
import io.mssqlbcp.flink.staging.StagingSchema;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What no job can bring about at will. */
class SessionTest {
    @RegisterExtension final Database db = new Database();

    @Test
    void errorOfTheJvmUndoesAtomicWork() {
        db.run("CREATE TABLE $.t (id int)");
        try (Session session =
                Session.autoCommit(new ConnectionFactory(new Options(db.options())))) {
            assertThatThrownBy(
                            () ->
                                    session.atomically(
                                            () -> {
                                                session.update(db.expand("DROP TABLE $.t"));
                                                throw new OutOfMemoryError("injected");
                                            }))
                    .hasMessage("injected");
        }
        assertThat(db.exists("$.t")).isTrue();
    }

    @Test
    void busySignalThatWasNotGrantedDoesNotFailTheLoad() throws SQLException {
        db.run("CREATE TABLE $.t (id int)");
        try (Session session =
                Session.autoCommit(new ConnectionFactory(new Options(db.options())))) {
            new BusySignal(new RunId(UUID.randomUUID())).switchOff(session);
            assertThat(session.change(db.expand("INSERT INTO $.t VALUES (1)"))).isOne();
        }
    }

    @Test
    void loadsOfHundredsOfSinksAreConfirmedTogether() throws SQLException {
        ConnectionFactory connector = new ConnectionFactory(new Options(db.options()));
        try (Session session = Session.transactional(connector)) {
            Ledger ledger = new Ledger(session, new StagingSchema(db.staging()));
            ledger.ensureExists();
            Ledger.Report report = new Ledger.Report(1, 0, new Ledger.Effects(1, 0, 0, 0), "j", 1);
            List<BatchedUpdate> claims = new ArrayList<>();
            List<BatchedUpdate> confirmations = new ArrayList<>();
            for (int sink = 0; sink < 200; sink++) {
                UUID id = UUID.randomUUID();
                Ledger.Key key = new Ledger.Key(id, 1);
                claims.add(ledger.claimFirst(key, id, new TableName("dbo", "t" + sink), 1));
                confirmations.add(ledger.confirm(key, id, true, false, report));
            }
            assertThat(Ledger.claim(session, claims)).isTrue();
            assertThat(BatchedUpdate.runTogether(session, confirmations)).isTrue();
            session.commit();
        }
        assertThat(db.count("[" + db.staging() + "].ledger WHERE is_open = 0")).isEqualTo(200);
    }
}
