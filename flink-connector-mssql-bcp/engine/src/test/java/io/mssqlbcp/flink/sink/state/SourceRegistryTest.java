package io.mssqlbcp.flink.sink.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mssqlbcp.flink.connection.TableName;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A job would spend its time describing the tables, and unlike names need no server. */
class SourceRegistryTest {
    private final SourceRegistry registry = new SourceRegistry();

    private void admit(int table) throws SQLException {
        registry.admit(
                new Message.Source(new TableName("dbo", "t" + table), List.of("t" + table)), null);
    }

    @Test
    void tablePastTheLimitIsRefusedAndTheOthersGoOn() throws SQLException {
        for (int table = 1; table <= 2000; table++) {
            admit(table);
        }

        assertThatThrownBy(() -> admit(2001))
                .hasMessageContainingAll("at most 2000 tables", "'sync.tables'");

        admit(1);
        assertThat(registry.all()).hasSize(2000);
    }
}
