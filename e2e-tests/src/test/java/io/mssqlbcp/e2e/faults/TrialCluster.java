package io.mssqlbcp.e2e.faults;

import io.mssqlbcp.e2e.Database;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.highavailability.nonha.embedded.HaLeadershipControl;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.graph.StreamGraph;

/** A Flink cluster whose JobManager can fail over, and that runs trials under their faults. */
final class TrialCluster implements AutoCloseable {
    private static final long LONGEST_TRIAL_MINUTES = 10;

    final MiniCluster flink;

    TrialCluster(Configuration config) throws Exception {
        config.setString("rest.bind-address", "127.0.0.1");
        config.setString("taskmanager.network.sort-shuffle.min-buffers", "16");
        config.setString("taskmanager.memory.network.min", "128mb");
        config.setString("taskmanager.memory.network.max", "128mb");
        config.setString("slot.request.timeout", "30 s");
        flink =
                new MiniCluster(
                        new MiniClusterConfiguration.Builder()
                                .setConfiguration(config)
                                .withRandomPorts()
                                .setNumSlotsPerTaskManager(16)
                                .setHaServices(MiniCluster.HaServices.WITH_LEADERSHIP_CONTROL)
                                .build());
        flink.start();
    }

    /** Runs a trial to its end. {@code faults} fills the schedule once the job has been planned. */
    Tally run(Trial trial, Database db, Schedule schedule, Consumer<Schedule> faults)
            throws Exception {
        try (FaultProxy proxy = new FaultProxy(Database.url(), schedule)) {
            trial.createTables(db);
            StreamGraph graph = trial.graph(db, proxy.url(), Map.of());
            faults.accept(schedule);
            CompletableFuture<JobResult> result = start(graph, db, schedule);
            try {
                result.get(LONGEST_TRIAL_MINUTES, TimeUnit.MINUTES)
                        .toJobExecutionResult(getClass().getClassLoader());
            } catch (TimeoutException e) {
                throw new IllegalStateException(
                        "The job hangs after " + schedule.fired() + ": " + tasks(graph.getJobID()),
                        e);
            } finally {
                flink.cancelJob(graph.getJobID());
            }
        }
        return trial.check(db, schedule.fired().size());
    }

    private List<String> tasks(JobID job) throws Exception {
        List<String> tasks = new ArrayList<>();
        flink.getExecutionGraph(job)
                .get()
                .getAllExecutionVertices()
                .forEach(
                        task ->
                                tasks.add(
                                        task.getTaskNameWithSubtaskIndex()
                                                + " "
                                                + task.getExecutionState()));
        return tasks;
    }

    CompletableFuture<JobResult> start(StreamGraph graph, Database db, Schedule schedule)
            throws Exception {
        graph.setJobId(new JobID());
        Saboteur.infiltrate(graph, schedule, this::failJobManager, db::rowFiles);
        return flink.requestJobResult(flink.submitJob(graph).get().getJobID());
    }

    private synchronized void failJobManager(JobID job) {
        // Two failovers on top of each other can leave this cluster's job without slots.
        while (flink.getJobStatus(job).exceptionally(noLeader -> JobStatus.INITIALIZING).join()
                == JobStatus.INITIALIZING) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
        }
        HaLeadershipControl leadership = flink.getHaLeadershipControl().orElseThrow();
        leadership.revokeJobMasterLeadership(job).join();
        leadership.grantJobMasterLeadership(job).join();
    }

    @Override
    public void close() throws Exception {
        // A cancelled task with a union for its input may spin in Flink's UnionInputGate for ever,
        // and then the cluster never finishes closing.
        flink.closeAsync().completeOnTimeout(null, 30, TimeUnit.SECONDS).get();
    }
}
