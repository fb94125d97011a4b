package io.mssqlbcp.flink.sink.commit;

import io.mssqlbcp.flink.connection.JobFailure;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.sink.plan.JobSink;
import io.mssqlbcp.flink.sink.plan.SyncRules;
import io.mssqlbcp.flink.sink.state.Message;
import io.mssqlbcp.flink.sink.state.SourceRegistry;
import io.mssqlbcp.flink.sink.state.StateFormat;
import java.sql.SQLException;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.table.api.ValidationException;

/**
 * The collector's record of which source fills which target. It sees all writers and outlasts a
 * restore, and it refuses a clash before any checkpoint holds the rows.
 */
final class KnownSources {
    private final JobSink sink;
    private final ListState<Message> state;
    private final SourceRegistry registry = new SourceRegistry();

    KnownSources(JobSink sink, SyncRules rules, StateInitializationContext context)
            throws Exception {
        this.sink = sink;
        this.state = StateFormat.MESSAGE.state(context, "sources");
        for (Message known : state.get()) {
            // Excluding a table frees its target.
            if (known instanceof Message.Source source && rules.selects(source.name())) {
                registry.add(source);
            }
        }
    }

    void admit(Message.Source source) throws JobFailure {
        try (Session session = Session.autoCommit(sink.settings().connector())) {
            registry.admit(source, session);
        } catch (ValidationException e) {
            throw sink.job().lasting(SourceRegistry.cannotLoad(source.name(), e));
        } catch (SQLException e) {
            throw sink.job().failure(e, source.table(), "");
        }
    }

    void snapshot() throws Exception {
        state.update(List.copyOf(registry.all()));
    }
}
