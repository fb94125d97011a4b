package io.mssqlbcp.flink.sink.commit;

import io.mssqlbcp.flink.connection.JobFailure;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.sink.plan.Gaps;
import io.mssqlbcp.flink.sink.plan.JobSink;
import io.mssqlbcp.flink.sink.plan.SyncRules;
import io.mssqlbcp.flink.sink.state.Message;
import io.mssqlbcp.flink.sink.state.SourceRegistry;
import io.mssqlbcp.flink.sink.state.StateFormat;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.table.api.ValidationException;

/**
 * The collector's record of which source fills which target. It sees all writers and outlasts a
 * restore, and it refuses a clash before any checkpoint holds the rows. It also tells which tables
 * a restore has added.
 */
final class KnownSources {
    private final JobSink sink;
    private final ListState<Message> state;
    private final SourceRegistry registry = new SourceRegistry();
    private final Set<List<String>> restored = new HashSet<>();
    private final Set<TableName> restoredTargets = new HashSet<>();

    /** The selections of all of the job's runs, each as a JSON object of its options. */
    private final ListState<String> selectionState;

    private final Set<String> selections = new LinkedHashSet<>();
    private final List<SyncRules> earlier = new ArrayList<>();

    KnownSources(JobSink sink, SyncRules rules, StateInitializationContext context)
            throws Exception {
        this.sink = sink;
        this.state =
                StateFormat.MESSAGE.state(context.getOperatorStateStore()::getListState, "sources");
        for (Message known : state.get()) {
            // Excluding a table frees its target.
            if (known instanceof Message.Source source && rules.selects(source.name())) {
                registry.add(source);
                restored.add(source.name());
                restoredTargets.add(source.table());
            }
        }
        this.selectionState =
                context.getOperatorStateStore()
                        .getListState(
                                new ListStateDescriptor<>("selections", StringSerializer.INSTANCE));
        for (String selection : selectionState.get()) {
            selections.add(selection);
            earlier.add(SyncRules.selecting(selection));
        }
        selections.add(SyncRules.selection(sink.settings().options()));
    }

    /** Returns what a load must hold for one of the writers' messages, if anything. */
    Optional<Message> take(Message message) throws JobFailure {
        if (message instanceof Message.Source source) {
            admit(source);
            boolean wasLeftOut =
                    !restored.contains(source.name())
                            && earlier.stream().anyMatch(rules -> !rules.selects(source.name()));
            return wasLeftOut
                    ? Optional.of(new Message.Gap(source.table(), Gaps.ADDED_BY_RESTORE))
                    : Optional.empty();
        }
        // A writer takes a table for new if the server has no record of it, but the job may have
        // begun it earlier.
        boolean begunEarlier =
                message instanceof Message.Gap gap
                        && gap.reason().equals(Gaps.STARTS_WITH_CHANGE)
                        && restoredTargets.contains(gap.table());
        return begunEarlier ? Optional.empty() : Optional.of(message);
    }

    private void admit(Message.Source source) throws JobFailure {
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
        selectionState.update(List.copyOf(selections));
    }
}
