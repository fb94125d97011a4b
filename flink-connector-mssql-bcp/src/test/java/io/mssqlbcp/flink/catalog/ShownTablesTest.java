package io.mssqlbcp.flink.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.internals.TableUse;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.ExtendedProperties;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.schema.TableDescription.Column;
import io.mssqlbcp.flink.schema.TableDescription.Rules;
import io.mssqlbcp.flink.types.SqlType;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.Schema;
import org.junit.jupiter.api.Test;

/** What neither the embedded server nor Babelfish can describe. */
class ShownTablesTest {
    private static Schema shown(boolean maskedKey) {
        Column id =
                new Column(
                        "id",
                        "int",
                        SqlType.of(SqlType.Kind.INT),
                        false,
                        false,
                        false,
                        false,
                        maskedKey,
                        false);
        TableDescription table =
                new TableDescription(
                        new TableName("dbo", "t"),
                        false,
                        List.of(id),
                        List.of("id"),
                        List.of(List.of("id")),
                        TableDescription.Storage.INDEXED,
                        false,
                        new Rules(List.of(), List.of(), List.of(), false, false, false));
        return new ShownTables(new Options(Map.of()))
                .of(table, ExtendedProperties.NONE, TableUse.READ)
                .getUnresolvedSchema();
    }

    @Test
    void maskedKeyIsNotDeclaredAsItsValuesMayRepeat() {
        assertThat(shown(false).getPrimaryKey()).isPresent();
        assertThat(shown(true).getPrimaryKey()).isEmpty();
    }
}
