package io.mssqlbcp.flink.files;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.options.Options;
import java.io.Serializable;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableException;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.function.SerializableFunction;

/** Runs a procedure's batch jobs, one after another, each to its end. */
public final class BatchJobs {
    /** A batch job's subtasks take turns where there are fewer slots. */
    private static final int DEFAULT_PARALLELISM = 8;

    private final StreamExecutionEnvironment env;
    private final int parallelism;

    public BatchJobs(StreamExecutionEnvironment env, Options options) {
        this.env = env.setRuntimeMode(RuntimeExecutionMode.BATCH);
        this.parallelism = options.find(MssqlOptions.PARALLELISM).orElse(DEFAULT_PARALLELISM);
        shipSessionJars();
    }

    /** Flink ships the jars of ADD JAR with a statement's job, but not with a procedure's. */
    private void shipSessionJars() {
        ClassLoader ours = BatchJobs.class.getClassLoader();
        if (ours instanceof URLClassLoader session
                && ours != Configuration.class.getClassLoader()) {
            Set<String> jars =
                    new LinkedHashSet<>(
                            env.getConfiguration()
                                    .getOptional(PipelineOptions.JARS)
                                    .orElse(List.of()));
            Stream.of(session.getURLs())
                    .map(URL::toString)
                    .filter(url -> url.matches("file:/.*\\.jar"))
                    .forEach(jars::add);
            env.configure(new Configuration().set(PipelineOptions.JARS, new ArrayList<>(jars)));
        }
    }

    /** Hands out one number at a time, so that a large file holds up no others. */
    private static final class Indexes extends NumberSequenceSource {
        private static final long serialVersionUID = 1L;

        Indexes(int count) {
            super(0, count - 1L);
        }

        @Override
        protected List<NumberSequenceSplit> splitNumberRange(long from, long to, int readers) {
            return LongStream.rangeClosed(from, to)
                    .mapToObj(i -> new NumberSequenceSplit(Long.toString(i), i, i))
                    .toList();
        }
    }

    /** The numbers from 0 to below {@code count}. */
    public DataStream<Long> indexes(int count) {
        return env.fromSource(new Indexes(count), WatermarkStrategy.noWatermarks(), "Files")
                .setParallelism(Math.min(count, parallelism));
    }

    /** {@code work}'s result for each input, in any order. A single one needs no job. */
    public <I, O extends Serializable> List<O> map(
            String name, List<I> inputs, SerializableFunction<I, O> work) {
        if (inputs.size() < 2) {
            return inputs.stream().map(work).toList();
        }
        DataStream<Long> indexes = indexes(inputs.size());
        CloseableIterator<byte[]> serialized =
                indexes.map(
                                index ->
                                        InstantiationUtil.serializeObject(
                                                work.apply(inputs.get(index.intValue()))),
                                PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO)
                        .name(name)
                        .setParallelism(indexes.getParallelism())
                        .collectAsync();
        try (serialized) {
            env.executeAsync(name);
            List<O> results = new ArrayList<>();
            while (serialized.hasNext()) {
                results.add(
                        InstantiationUtil.deserializeObject(
                                serialized.next(), BatchJobs.class.getClassLoader()));
            }
            return results;
        } catch (Exception e) {
            throw failure(e);
        }
    }

    /** Waits for the job also where the session submits jobs detached. */
    @SuppressWarnings("FutureReturnValueIgnored") // an interrupted thread cannot wait
    public void run(String name) {
        JobClient job = null;
        try {
            job = env.executeAsync(name);
            job.getJobExecutionResult().get();
        } catch (InterruptedException e) {
            if (job != null) {
                job.cancel();
            }
            Thread.currentThread().interrupt();
            throw new TableException("The call was interrupted, and its job is being cancelled.");
        } catch (Exception e) {
            throw failure(e);
        }
    }

    /** It has no cause, so that clients show its message. */
    private static TableException failure(Exception e) {
        Throwable root = ExceptionUtils.getRootCause(e);
        TableException failure =
                new TableException(
                        String.valueOf(root.getMessage())
                                .replaceFirst("^io\\.mssqlbcp\\.\\S+: ", ""));
        failure.addSuppressed(e);
        return failure;
    }
}
