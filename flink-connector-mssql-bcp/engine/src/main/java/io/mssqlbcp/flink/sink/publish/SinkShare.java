package io.mssqlbcp.flink.sink.publish;

import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.sink.plan.JobSink;
import io.mssqlbcp.flink.sink.plan.SinkPlan;
import io.mssqlbcp.flink.sink.plan.SinkSettings;
import io.mssqlbcp.flink.sink.schedule.ForeignKeyWait;
import io.mssqlbcp.flink.sink.state.Load;
import io.mssqlbcp.flink.sink.state.Message;
import io.mssqlbcp.flink.staging.Ledger;
import io.mssqlbcp.flink.staging.WaitingRows;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What one sink has in a transaction.
 *
 * @param load its first load there; an empty one if it only has waiting rows
 * @param messages those of that part, and of its later loads
 * @param waiting its own waiting rows
 * @param waitingIn those of its tables in which anyone's rows are known to wait
 */
public record SinkShare(
        JobSink sink,
        Load load,
        int part,
        List<Message> messages,
        List<WaitingRows.Entry> waiting,
        Set<TableName> waitingIn,
        ForeignKeyWait foreignKeyWait,
        String jobName) {
    /** The {@code part} of a share that has one of a load's parallel parts. */
    public static final int PARALLEL = -1;

    /**
     * How long ago the source made the last change of the table that is furthest behind; 0 if no
     * record says.
     */
    public long sourceLagMillis() {
        return Message.only(Message.Progress.class, messages).stream()
                .filter(progress -> progress.newest().time().isKnown())
                .collect(
                        Collectors.toMap(
                                Message::table,
                                progress -> progress.newest().time().ageMillis(),
                                Math::min))
                .values()
                .stream()
                .max(Long::compare)
                .orElse(0L);
    }

    SinkPlan plan() {
        return sink.plan();
    }

    SinkSettings settings() {
        return sink.settings();
    }

    /**
     * What has become of a share's rows.
     *
     * @param rows how many it has applied
     * @param waitingIn the tables in which it leaves rows waiting, its own or inherited ones
     * @param checkedRejects whether {@link NewerChanges} has seen all of its changes
     */
    public record Counts(
            long rows,
            long rejected,
            long waiting,
            Set<TableName> waitingIn,
            Ledger.Effects effects,
            boolean checkedRejects) {
        public static final Counts NONE = new Counts(0, 0, 0, Set.of(), Ledger.Effects.NONE, true);

        public Counts plus(Counts other) {
            return new Counts(
                    rows + other.rows,
                    rejected + other.rejected,
                    waiting + other.waiting,
                    Stream.concat(waitingIn.stream(), other.waitingIn.stream())
                            .collect(Collectors.toSet()),
                    effects.plus(other.effects),
                    checkedRejects && other.checkedRejects);
        }

        /** For inherited rows, which only their owner counts while they wait. */
        Counts withoutWaiting() {
            return new Counts(rows, rejected, 0, waitingIn, effects, checkedRejects);
        }

        public Ledger.Report report(String job, long millis) {
            return new Ledger.Report(rows, rejected, effects, job, millis);
        }
    }
}
