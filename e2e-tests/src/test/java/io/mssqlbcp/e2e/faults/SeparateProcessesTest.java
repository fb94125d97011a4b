package io.mssqlbcp.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.e2e.Database;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.client.deployment.StandaloneClusterId;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.entrypoint.ClusterEntrypoint;
import org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.taskexecutor.TaskExecutorResourceUtils;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.NetUtils;
import org.apache.flink.util.ParameterTool;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A standalone cluster on loopback, whose TaskManagers are processes of their own. */
@Timeout(600)
class SeparateProcessesTest {
    private static final String LOOPBACK = "127.0.0.1";

    @RegisterExtension final Database db = new Database();

    private final Map<String, String> config = new HashMap<>();
    private final List<Process> taskManagers = new ArrayList<>();

    @TempDir private Path directory;

    /** Runs a TaskManager until it is killed, or its parent is gone. */
    public static final class TaskManager {
        private TaskManager() {}

        public static void main(String[] args) {
            ProcessHandle.current()
                    .parent()
                    .orElseThrow()
                    .onExit()
                    .thenRun(() -> Runtime.getRuntime().halt(1));
            TaskManagerRunner.runTaskManagerProcessSecurely(
                    TaskExecutorResourceUtils.adjustForLocalExecution(
                            ParameterTool.fromArgs(args).getConfiguration()));
        }
    }

    /** Starts a JobManager for the test, which starts the TaskManagers. */
    private void onCluster(int slots, ThrowingConsumer<RestClusterClient<?>, Exception> test)
            throws Exception {
        for (String key :
                List.of(
                        "jobmanager.rpc.address",
                        "jobmanager.bind-host",
                        "taskmanager.host",
                        "taskmanager.bind-host",
                        "rest.address",
                        "rest.bind-address")) {
            config.put(key, LOOPBACK);
        }
        config.put("io.tmp.dirs", directory.toString());
        config.put("taskmanager.numberOfTaskSlots", String.valueOf(slots));
        config.put("heartbeat.interval", "500 ms");
        config.put("heartbeat.rpc-failure-threshold", "1");
        try (NetUtils.Port rpc = NetUtils.getAvailablePort();
                NetUtils.Port rest = NetUtils.getAvailablePort()) {
            config.put("jobmanager.rpc.port", String.valueOf(rpc.getPort()));
            config.put("rest.port", String.valueOf(rest.getPort()));
            try (ClusterEntrypoint jobManager =
                            new StandaloneSessionClusterEntrypoint(Configuration.fromMap(config));
                    var client =
                            new RestClusterClient<>(
                                    Configuration.fromMap(config),
                                    StandaloneClusterId.getInstance())) {
                jobManager.startCluster();
                test.accept(client);
            }
        }
    }

    private static CompletableFuture<JobResult> submit(
            RestClusterClient<?> client, StreamGraph graph) {
        graph.setJobId(new JobID());
        return client.submitJob(graph.getJobGraph()).thenCompose(client::requestJobResult);
    }

    @Test
    void taskManagerKilledInTheMiddleOfALoadLosesAndRepeatsNothing() throws Exception {
        Trial trial =
                new Trial(
                        Workload.APPEND,
                        Trial.Mode.ALIGNED,
                        8,
                        2,
                        Trial.Sinks.ONE,
                        Map.of("sink.carried.max-size", "0", "statement-timeout", "1 min"));
        trial.workload().createTable(db);
        Schedule schedule = new Schedule();
        onCluster(
                2,
                client -> {
                    try (FaultProxy proxy = new FaultProxy(Database.url(), schedule)) {
                        Process doomed = startTaskManager();
                        StreamGraph graph = trial.graph(db, proxy.url(), Map.of());
                        schedule.add(Fault.STALL_AFTER_COMMIT, 6);
                        CompletableFuture<JobResult> result = submit(client, graph);
                        while (schedule.fired().isEmpty() && doomed.isAlive() && !result.isDone()) {
                            Thread.sleep(50);
                        }

                        assertThat(doomed.isAlive()).isTrue();
                        doomed.destroyForcibly().waitFor();
                        startTaskManager();

                        result.get().toJobExecutionResult(getClass().getClassLoader());
                    }
                });
        assertThat(trial.check(db, schedule.fired().size())).isEqualTo(new Tally(1, 1, 0, 0, 0));
    }

    /** Each process has a directory of its own under one path, as on machines of their own. */
    @Test
    @EnabledOnOs(OS.LINUX)
    void taskManagersThatShareNoDirectoryLoadAllTheSame() throws Exception {
        String own = "file:///proc/self/cwd/target/" + db.schema();
        db.afterTest(() -> FileUtils.deleteDirectoryQuietly(new File("target", db.schema())));
        onCluster(
                1,
                client -> {
                    startTaskManager();
                    startTaskManager();
                    for (Trial.Mode mode :
                            List.of(
                                    Trial.Mode.ALIGNED,
                                    Trial.Mode.NO_CHECKPOINTS,
                                    Trial.Mode.BATCH)) {
                        Map<String, String> options =
                                new HashMap<>(
                                        Map.of(
                                                "sink.carried.max-size",
                                                "0",
                                                "statement-timeout",
                                                "1 min"));
                        if (!mode.checkpointed()) {
                            options.putAll(Map.of("sink.staging", "files", "staging.dir", own));
                        }
                        Trial trial =
                                new Trial(Workload.APPEND, mode, 3, 2, Trial.Sinks.ONE, options);
                        trial.workload().createTable(db);

                        submit(
                                        client,
                                        trial.graph(
                                                db,
                                                Database.url(),
                                                Map.of(
                                                        "execution.checkpointing.dir",
                                                        own,
                                                        "restart-strategy.type",
                                                        "none")))
                                .get()
                                .toJobExecutionResult(getClass().getClassLoader());

                        assertThat(trial.check(db, 0))
                                .as("%s", mode)
                                .isEqualTo(new Tally(1, 0, 0, 0, 0));
                        db.run("DROP TABLE $.t");
                    }
                });
        try (Stream<Path> files = Files.walk(directory)) {
            assertThat(files)
                    .noneMatch(file -> file.getFileName().toString().startsWith("mssql-bcp-"));
        }
    }

    private Process startTaskManager() throws Exception {
        List<String> command =
                new ArrayList<>(
                        List.of(
                                ProcessHandle.current().info().command().orElseThrow(),
                                "-Xmx256m",
                                "-XX:TieredStopAtLevel=1",
                                "-XX:+UseSerialGC",
                                "-cp",
                                System.getProperty("java.class.path"),
                                TaskManager.class.getName()));
        config.forEach((key, value) -> command.addAll(List.of("--" + key, value)));
        Process process =
                new ProcessBuilder(command)
                        .directory(
                                Files.createDirectory(
                                                directory.resolve("machine-" + taskManagers.size()))
                                        .toFile())
                        .redirectErrorStream(true)
                        .redirectOutput(directory.resolve(taskManagers.size() + ".log").toFile())
                        .start();
        taskManagers.add(process);
        return process;
    }

    @AfterEach
    void endTaskManagers() throws InterruptedException {
        for (Process process : taskManagers) {
            process.destroyForcibly().waitFor();
        }
    }
}
