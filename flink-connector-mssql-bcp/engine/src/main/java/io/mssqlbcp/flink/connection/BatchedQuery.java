package io.mssqlbcp.flink.connection;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Collectors;

/** A query that shares a round trip with others. */
public final class BatchedQuery<T> {
    private final String sql;
    private final Session.RowReader<T> reader;
    private final List<Object> parameters;
    private List<T> answer = List.of();

    public BatchedQuery(String sql, Session.RowReader<T> reader, Object... parameters) {
        this.sql = sql;
        this.reader = reader;
        this.parameters = List.of(parameters);
    }

    /** They may have 2,100 parameters among them. */
    public static void runTogether(Session session, List<BatchedQuery<?>> queries)
            throws SQLException {
        Iterator<BatchedQuery<?>> unanswered = queries.iterator();
        session.run(
                queries.stream().map(query -> query.sql).collect(Collectors.joining(";\n")),
                queries.stream().flatMap(query -> query.parameters.stream()).toArray(),
                rows -> unanswered.next().read(rows));
    }

    private void read(ResultSet rows) throws SQLException {
        answer = reader.readAll(rows);
    }

    /** Its rows, once it has been asked. */
    public List<T> answer() {
        return answer;
    }
}
