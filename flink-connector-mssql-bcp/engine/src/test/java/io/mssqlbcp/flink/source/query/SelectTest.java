package io.mssqlbcp.flink.source.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.schema.TableDescription.Column;
import io.mssqlbcp.flink.schema.TableDescription.Rules;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What no test server can show, as none masks columns. */
class SelectTest {
    private static Column column(String name, boolean masked) {
        SqlType type = new SqlType(SqlType.Kind.INT, 0, 0, "", 0);
        return new Column(name, "int", type, false, false, false, false, masked, false);
    }

    @Test
    void keyWithAMaskedColumnGivesWayToTheNextUniqueIndex() {
        List<String> primary = List.of("region", "secret");
        TableDescription table =
                new TableDescription(
                        new TableName("dbo", "t"),
                        false,
                        List.of(
                                column("region", false),
                                column("secret", true),
                                column("id", false)),
                        primary,
                        List.of(primary, List.of("id")),
                        TableDescription.Storage.INDEXED,
                        false,
                        Rules.NONE);

        assertThat(Select.of(table, List.of(), Condition.ALWAYS, Select.NO_LIMIT).key())
                .extracting(SqlColumn::name)
                .containsExactly("id");
    }
}
