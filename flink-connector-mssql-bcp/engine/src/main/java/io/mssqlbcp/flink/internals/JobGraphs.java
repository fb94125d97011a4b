package io.mssqlbcp.flink.internals;

import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;
import org.apache.flink.streaming.api.transformations.SideOutputTransformation;
import org.apache.flink.table.api.TableException;
import org.apache.flink.util.OutputTag;

/** Lets a sink see the rest of its job, which no API of Flink does. */
public final class JobGraphs {
    private JobGraphs() {}

    /** The SQL planner hands sinks a stand-in, whatever it is named, for each statement. */
    static StreamExecutionEnvironment submitting(StreamExecutionEnvironment environment) {
        if (!environment.getClass().getName().startsWith("org.apache.flink.table.")) {
            return environment;
        }
        try {
            Field real = environment.getClass().getDeclaredField("realExecEnv");
            real.setAccessible(true);
            return submitting((StreamExecutionEnvironment) real.get(environment));
        } catch (ReflectiveOperationException e) {
            throw new TableException("The sink cannot run on this version of Flink.", e);
        }
    }

    /** Every transformation of the job that {@code sink} is in, oldest first. */
    public static List<Transformation<?>> jobOf(
            Transformation<?> sink, StreamExecutionEnvironment given) {
        // A statement is among the submitting environment's only if it is attached to a stream.
        List<Transformation<?>> outer = submitting(given).getTransformations();
        return withInputs(outer.contains(sink) ? outer : given.getTransformations());
    }

    private static List<Transformation<?>> withInputs(List<Transformation<?>> ends) {
        Set<Transformation<?>> found = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Deque<Transformation<?>> open = new ArrayDeque<>(ends); !open.isEmpty(); ) {
            Transformation<?> next = open.pop();
            if (found.add(next)) {
                open.addAll(next.getInputs());
            }
        }
        return found.stream().sorted(Comparator.comparingInt(Transformation::getId)).toList();
    }

    /** Makes each checkpoint cut all that leads here at one point of its sources. */
    public static void alignCheckpoints(Transformation<?> end) {
        for (Transformation<?> upstream : withInputs(List.of(end))) {
            if (upstream instanceof PartitionTransformation<?> exchange) {
                exchange.getPartitioner().disableUnalignedCheckpoints();
            }
        }
    }

    /**
     * Gives an operator within a sink a uid that does not depend on that sink's. Flink prefixes the
     * uids of those that the environment lists, and finds the others through what follows them.
     */
    public static <T> DataStream<T> detach(SingleOutputStreamOperator<T> operator, String uid) {
        operator.forceNonParallel().uid(uid);
        ((PhysicalTransformation<T>) operator.getTransformation())
                .setSupportsConcurrentExecutionAttempts(false);
        operator.getExecutionEnvironment()
                .getTransformations()
                .remove(operator.getTransformation());
        return operator;
    }

    /** A stream with no records, which ends when that operator does. */
    public static <T> Transformation<T> endOf(Transformation<?> operator, TypeInformation<T> type) {
        return new SideOutputTransformation<>(
                operator, new OutputTag<>("mssql-bcp: nothing", type));
    }
}
