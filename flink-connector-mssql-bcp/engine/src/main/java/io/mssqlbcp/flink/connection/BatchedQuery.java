package io.mssqlbcp.flink.connection;

import io.mssqlbcp.flink.common.Lists;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Collectors;

/** A query that shares a round trip with others. */
public final class BatchedQuery<T> {
    private final String sql;
    private final Session.RowReader<T> reader;
    private final List<Object> parameters;
    private final List<T> answer = new ArrayList<>();

    public BatchedQuery(String sql, Session.RowReader<T> reader, Object... parameters) {
        this.sql = sql;
        this.reader = reader;
        this.parameters = List.of(parameters);
    }

    public static void runTogether(Session session, List<BatchedQuery<?>> queries)
            throws SQLException {
        for (List<BatchedQuery<?>> some : Lists.chunks(queries, BatchedUpdate.MAX_TOGETHER)) {
            run(session, some);
        }
    }

    private static void run(Session session, List<BatchedQuery<?>> questions) throws SQLException {
        Iterator<BatchedQuery<?>> unanswered = questions.iterator();
        session.run(
                questions.stream().map(question -> question.sql).collect(Collectors.joining(";\n")),
                questions.stream().flatMap(question -> question.parameters.stream()).toArray(),
                rows -> unanswered.next().read(rows));
    }

    private void read(ResultSet rows) throws SQLException {
        // A batch that failed halfway may be run again.
        answer.clear();
        while (rows.next()) {
            answer.add(reader.read(rows));
        }
    }

    /** Its rows, once it has been asked. */
    public List<T> answer() {
        return answer;
    }
}
