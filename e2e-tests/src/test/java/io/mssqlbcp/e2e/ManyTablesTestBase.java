package io.mssqlbcp.e2e;

import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Jobs that load {@link Changes} with one sink, and end. */
abstract class ManyTablesTestBase extends JobTestBase {
    void sync(List<String> lines, String... sinkOptions) throws Exception {
        StreamExecutionEnvironment env = environment();
        Changes.sink(
                        db,
                        options(
                                Stream.concat(
                                                Stream.of("sink.parallelism=3"),
                                                Stream.of(sinkOptions))
                                        .toArray(String[]::new)))
                .attachTo(env.fromData(lines).map(Changes::parse).setParallelism(1));
        env.execute();
    }

    List<String> columns(String table) {
        return db.lines(
                "SELECT name, TYPE_NAME(user_type_id), max_length, is_nullable FROM sys.columns"
                        + " WHERE object_id = OBJECT_ID('"
                        + table
                        + "') ORDER BY column_id");
    }
}
