package io.mssqlbcp.flink.schema;

import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.connection.BatchedQuery;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Tables that the same queries of the catalog describe: one temp table, or any others. */
record TableGroup(Session session, List<TableName> names) {
    /** Each is nine of a request's 2,100 parameters. */
    private static final int MAX_TOGETHER = 200;

    static List<TableGroup> of(Session session, List<TableName> names) {
        Stream<List<TableName>> temps = names.stream().filter(TableName::isTemp).map(List::of);
        List<TableName> others = names.stream().filter(name -> !name.isTemp()).toList();
        return Stream.concat(temps, Lists.chunks(others, MAX_TOGETHER).stream())
                .map(some -> new TableGroup(session, some))
                .toList();
    }

    boolean isTemp() {
        return names.get(0).isTemp();
    }

    /** The schema of the catalog views that describe them. */
    String sys() {
        return isTemp() ? "tempdb.sys" : "sys";
    }

    /** A query in which each {@code IDS} stands for their ids. */
    <T> BatchedQuery<T> query(String sql, Session.RowReader<T> reader) throws SQLException {
        String ids = String.join(", ", Collections.nCopies(names.size(), "OBJECT_ID(?)"));
        Object[] parameters =
                Collections.nCopies(StringUtils.countMatches(sql, "IDS"), names).stream()
                        .flatMap(List::stream)
                        .map(TableName::forObjectId)
                        .toArray();
        return new CatalogViews(session).batched(sql.replace("IDS", ids), reader, parameters);
    }

    /** Its one row has their ids in their order, with 0 for a name that has none. */
    BatchedQuery<List<Integer>> ids() throws SQLException {
        return query(
                "SELECT IDS",
                row -> {
                    List<Integer> ids = new ArrayList<>();
                    for (int i = 1; i <= names.size(); i++) {
                        ids.add(row.getInt(i));
                    }
                    return ids;
                });
    }
}
