package io.mssqlbcp.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.util.ExceptionUtils;
import org.assertj.core.api.AbstractStringAssert;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A Flink cluster, a database, and short ways to run jobs between them. */
@Timeout(240)
public abstract class JobTestBase {
    @RegisterExtension
    static final MiniClusterExtension CLUSTER =
            new MiniClusterExtension(
                    new MiniClusterResourceConfiguration.Builder()
                            .setNumberSlotsPerTaskManager(16)
                            .build());

    @RegisterExtension protected final Database db = new Database();

    /** How a load's rows reach the committer. */
    public enum Route {
        CARRIED("2mb"),
        STAGED("0");

        private final String carriedSize;

        Route(String carriedSize) {
            this.carriedSize = carriedSize;
        }

        public String option() {
            return "sink.carried.max-size=" + carriedSize;
        }
    }

    /** Options written as {@code key=value}. */
    protected static Map<String, String> options(String... pairs) {
        return Arrays.stream(pairs)
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1], (first, last) -> last));
    }

    /**
     * A streaming environment with two subtasks an operator, unless {@code config} says otherwise.
     */
    protected static StreamExecutionEnvironment environment(String... config) {
        return StreamExecutionEnvironment.getExecutionEnvironment(configuration(config));
    }

    protected static Configuration configuration(String... config) {
        Map<String, String> values =
                new HashMap<>(Map.of("parallelism.default", "2", "table.local-time-zone", "UTC"));
        values.putAll(options(config));
        return Configuration.fromMap(values);
    }

    /** A session in this test's schema of the catalog {@code mssql}. */
    protected SqlSession session(String... catalogOptions) {
        return new SqlSession(db, configuration(), catalogOptions);
    }

    protected SqlSession batchSession(String... catalogOptions) {
        return sessionIn("BATCH", catalogOptions);
    }

    protected SqlSession sessionIn(String runtimeMode, String... catalogOptions) {
        return new SqlSession(
                db, configuration("execution.runtime-mode=" + runtimeMode), catalogOptions);
    }

    /** Loads records, in order, into {@code table} through DataStream. */
    protected <T> void load(
            String table, TypeInformation<T> type, List<T> records, String... sinkOptions)
            throws Exception {
        StreamExecutionEnvironment env = environment();
        Map<String, String> expanded = new HashMap<>(options(sinkOptions));
        expanded.replaceAll((key, value) -> db.expand(value));
        db.sink(table).options(expanded).build().attachTo(env.fromData(records, type));
        env.execute();
    }

    /** The message that a client shows for the failure: that of its root cause. */
    protected static AbstractStringAssert<?> assertFails(ThrowingCallable action) {
        Throwable failure = Assertions.catchThrowable(action);
        assertThat(failure).as("the failure").isNotNull();
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        return assertThat(root.getMessage()).as(() -> ExceptionUtils.stringifyException(failure));
    }

    /** Waits for something that a job brings about, and fails as soon as that job has ended. */
    protected static void await(JobClient job, Callable<Boolean> condition) throws Exception {
        await(job.getJobExecutionResult(), condition);
    }

    protected static void await(Future<?> end, Callable<Boolean> condition) throws Exception {
        await(
                () -> {
                    boolean ended = end.isDone();
                    boolean met = condition.call();
                    if (ended && !met) {
                        end.get();
                        throw new AssertionError("The job has ended.");
                    }
                    return met;
                });
    }

    /** Waits for something that another thread or process brings about. */
    protected static void await(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(50);
        }
    }
}
