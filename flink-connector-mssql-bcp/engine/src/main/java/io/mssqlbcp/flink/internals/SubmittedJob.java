package io.mssqlbcp.flink.internals;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.JobListener;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.concurrent.FutureUtils;
import org.jspecify.annotations.Nullable;

/**
 * Follows, in the client, the job that a sink becomes part of.
 *
 * <p>Flink plans a sink for EXPLAIN just as for INSERT, and tells a listener of every job but not
 * what is in it. Only submission serializes a sink, though. So the sink holds this object, and its
 * job is the first that is reported after this was serialized. The ledger could not tell a job that
 * has failed from one that still runs.
 */
public final class SubmittedJob
        implements JobListener, Supplier<Optional<Future<?>>>, Serializable {
    private static final long serialVersionUID = 1L;

    private final transient CompletableFuture<Boolean> end = new CompletableFuture<>();
    private transient volatile boolean serialized;
    private transient volatile boolean reported;

    public static SubmittedJob in(StreamExecutionEnvironment environment) {
        SubmittedJob job = new SubmittedJob();
        List<JobListener> listeners = JobGraphs.submitting(environment).getJobListeners();
        listeners.removeIf(other -> other instanceof SubmittedJob earlier && earlier.reported);
        listeners.add(job);
        return job;
    }

    private void writeObject(ObjectOutputStream out) throws IOException {
        serialized = true;
        out.defaultWriteObject();
    }

    @Override
    public void onJobSubmitted(@Nullable JobClient client, @Nullable Throwable failure) {
        if (!serialized || reported) {
            return;
        }
        reported = true;
        CompletableFuture<JobClient> submitted =
                client == null
                        ? CompletableFuture.failedFuture(failure)
                        : CompletableFuture.completedFuture(client);
        // Asked now: a cluster forgets a finished job after a while.
        FutureUtils.forward(
                submitted.thenCompose(JobClient::getJobExecutionResult).thenApply(result -> true),
                end);
    }

    @Override
    public void onJobExecuted(@Nullable JobExecutionResult result, @Nullable Throwable failure) {}

    @Override
    public Optional<Future<?>> get() {
        return serialized ? Optional.of(end) : Optional.empty();
    }
}
