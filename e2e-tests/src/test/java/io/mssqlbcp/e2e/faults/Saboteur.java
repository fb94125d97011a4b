package io.mssqlbcp.e2e.faults;

import io.mssqlbcp.e2e.faults.Fault.Point;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorFactoryUtil;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.tasks.StreamTask;

/** Wraps a sink's operators to bring about a schedule's faults in Flink. All must share one JVM. */
final class Saboteur<T> extends AbstractStreamOperatorFactory<T> {
    private static final long serialVersionUID = 1L;
    private static final Map<UUID, Plot> PLOTS = new ConcurrentHashMap<>();

    private record Plot(
            Schedule schedule, Consumer<JobID> failJobManager, Supplier<List<Path>> files) {}

    private enum Role {
        WRITER,
        COLLECTOR,
        COMMITTER
    }

    private final StreamOperatorFactory<T> victim;
    private final Role role;
    private final UUID plotId;

    private Saboteur(StreamOperatorFactory<T> victim, Role role, UUID plotId) {
        this.victim = victim;
        this.role = role;
        this.plotId = plotId;
        setChainingStrategy(victim.getChainingStrategy());
    }

    static void infiltrate(
            StreamGraph graph,
            Schedule schedule,
            Consumer<JobID> failJobManager,
            Supplier<List<Path>> files) {
        UUID plotId = UUID.randomUUID();
        PLOTS.put(plotId, new Plot(schedule, failJobManager, files));
        boolean grouped =
                graph.getStreamNodes().stream()
                        .anyMatch(node -> node.getOperatorName().endsWith(": Group"));
        for (StreamNode node : graph.getStreamNodes()) {
            // In a transaction group, the sinks' own committers are idle.
            if (grouped && node.getOperatorName().endsWith("]: Committer")) {
                continue;
            }
            for (Role role : Role.values()) {
                if (node.getOperatorName().matches("(?i).*: " + role)) {
                    node.setOperatorFactory(
                            new Saboteur<>(node.getOperatorFactory(), role, plotId));
                }
            }
        }
    }

    @Override
    @SuppressWarnings("unchecked")
    public <O extends StreamOperator<T>> O createStreamOperator(StreamOperatorParameters<T> given) {
        StreamOperator<T> operator =
                StreamOperatorFactoryUtil.createOperator(
                                victim,
                                (StreamTask<T, ?>) given.getContainingTask(),
                                given.getStreamConfig(),
                                given.getOutput(),
                                given.getOperatorEventDispatcher())
                        .f0;
        var task = given.getContainingTask().getEnvironment();
        // The committer's other subtasks are idle.
        if (role == Role.COMMITTER && task.getTaskInfo().getIndexOfThisSubtask() > 0) {
            return (O) operator;
        }
        return (O)
                Proxy.newProxyInstance(
                        getClass().getClassLoader(),
                        new Class<?>[] {OneInputStreamOperator.class, BoundedOneInput.class},
                        new Handler(operator, PLOTS.get(plotId), task.getJobID()));
    }

    @Override
    @SuppressWarnings("rawtypes")
    public Class<? extends StreamOperator> getStreamOperatorClass(ClassLoader classLoader) {
        return victim.getStreamOperatorClass(classLoader);
    }

    private final class Handler implements InvocationHandler {
        private final Object operator;
        private final Plot plot;
        private final JobID job;

        /** Flink ends a task only on a notice that it has had, so the last one is never lost. */
        private boolean ending;

        Handler(Object operator, Plot plot, JobID job) {
            this.operator = operator;
            this.plot = plot;
            this.job = job;
        }

        @Override
        public Object invoke(Object self, Method method, Object[] arguments) throws Throwable {
            String name = method.getName();
            boolean notice = name.equals("notifyCheckpointComplete");
            boolean publishing = role == Role.COMMITTER && (notice || name.equals("endInput"));
            ending |=
                    name.equals("endInput")
                            || (name.equals("snapshotState")
                                    && ((CheckpointOptions) arguments[2])
                                            .getCheckpointType()
                                            .isSavepoint());
            if (notice && role != Role.WRITER && !ending && pass(Point.NOTICE).isPresent()) {
                return null;
            } else if (name.equals("processElement") && role != Role.COMMITTER) {
                strike(role == Role.WRITER ? Point.ROW : Point.COLLECTING);
            } else if (publishing) {
                strike(Point.BEFORE_PUBLISHING);
            }
            Object result;
            try (AutoCloseable damage = publishing ? damageAFile() : null) {
                result = method.invoke(operator, arguments);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
            if (publishing) {
                strike(Point.AFTER_PUBLISHING);
            } else if (result instanceof OperatorSnapshotFutures snapshot
                    && pass(Point.SNAPSHOT).isPresent()) {
                snapshot.setOperatorStateRawFuture(
                        new FutureTask<>(
                                () -> {
                                    throw new IOException("Injected: " + Fault.ABORTED_CHECKPOINT);
                                }));
            }
            return result;
        }

        private AutoCloseable damageAFile() throws IOException {
            Optional<Path> oldest =
                    plot.files.get().stream()
                            .min(Comparator.comparingLong(file -> file.toFile().lastModified()));
            Optional<Fault> fault = oldest.flatMap(any -> pass(Point.READING_FILES));
            try {
                return fault.isPresent() ? fault.get().damage(oldest.get()) : null;
            } catch (NoSuchFileException deletedMeanwhile) {
                return null;
            }
        }

        private Optional<Fault> pass(Point point) {
            return plot.schedule.pass(point);
        }

        private void strike(Point point) {
            Fault fault = pass(point).orElse(null);
            if (fault == Fault.JOB_MANAGER_FAILOVER) {
                // This committer then goes on publishing for a JobManager that is gone.
                plot.failJobManager.accept(job);
            } else if (fault != null) {
                throw new IllegalStateException("Injected: " + fault);
            }
        }
    }
}
