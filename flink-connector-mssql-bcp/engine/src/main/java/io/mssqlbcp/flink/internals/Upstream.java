package io.mssqlbcp.flink.internals;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.operators.InputFormatOperatorFactory;
import org.apache.flink.streaming.api.transformations.AbstractMultipleInputTransformation;
import org.apache.flink.streaming.api.transformations.LegacySourceTransformation;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformationWrapper;
import org.apache.flink.streaming.api.transformations.WithBoundedness;

/** What feeds a sink. Flink does not tell, so this walks its transformations, which are no API. */
public final class Upstream {
    private Upstream() {}

    public static boolean isBounded(Transformation<?> input) {
        return input.getTransitivePredecessors().stream()
                // VALUES is an input format, which ends, but in streaming mode is not marked so.
                .filter(
                        source ->
                                !(source instanceof LegacySourceTransformation<?> legacy
                                        && legacy.getOperatorFactory()
                                                instanceof InputFormatOperatorFactory))
                .noneMatch(
                        source ->
                                source instanceof WithBoundedness marked
                                        && marked.getBoundedness() != Boundedness.BOUNDED);
    }

    /** Flink's upsert materializer turns a retraction into a delete. */
    public static boolean isMaterialized(Transformation<?> input) {
        return hasOperator(input, "SinkMaterializer");
    }

    /** These operators of Flink SQL may delete a row, and insert its key again at once. */
    public static boolean mayUpdateByDeleting(Transformation<?> input) {
        return hasOperator(input, "(?<!Lookup)Join|Aggregate|Rank|Deduplicate");
    }

    /** Whether Flink fills in an upsert source's tombstones. */
    public static boolean isNormalized(Transformation<?> input) {
        return hasOperator(input, "ChangelogNormalize");
    }

    /**
     * The planner's names are like {@code GroupAggregate[4]} or {@code [4]:Rank(...)}. A source has
     * its table's name.
     */
    private static boolean hasOperator(Transformation<?> input, String nameEnd) {
        return input.getTransitivePredecessors().stream()
                .filter(upstream -> !upstream.getInputs().isEmpty())
                .map(Transformation::getName)
                .anyMatch(
                        Pattern.compile("^(\\[\\d+]:)?\\w*(" + nameEnd + ")[\\[(]").asPredicate());
    }

    /** Whether a scan has a parallelism of its own, so that Flink deals its rows out in turn. */
    public static boolean dealsOutRows(Transformation<?> input, int jobParallelism) {
        return jobParallelism != 1
                && input.getTransitivePredecessors().stream()
                        .anyMatch(
                                upstream ->
                                        upstream instanceof SourceTransformationWrapper<?> scan
                                                && scan.getInput().getParallelism()
                                                        != jobParallelism);
    }

    public static Stream<Object> sources(Transformation<?> input) {
        return input.getTransitivePredecessors().stream()
                .flatMap(
                        upstream ->
                                upstream instanceof SourceTransformation<?, ?, ?> scan
                                        ? Stream.of(scan.getSource())
                                        : Stream.empty());
    }

    /**
     * The objects of a type that the scans and lookups hold. Flink buries a lookup in generated
     * code, but each operator must be serializable, so serializing it meets all that it holds.
     */
    public static <T> List<T> held(Transformation<?> input, Class<T> type) {
        List<T> found = new ArrayList<>();
        class Finder extends ObjectOutputStream {
            Finder() throws IOException {
                super(OutputStream.nullOutputStream());
                enableReplaceObject(true);
            }

            @Override
            protected Object replaceObject(Object met) {
                if (type.isInstance(met)) {
                    found.add(type.cast(met));
                }
                return met;
            }
        }
        try (Finder finder = new Finder()) {
            finder.writeObject(sources(input).toList());
            for (Transformation<?> upstream : input.getTransitivePredecessors()) {
                // In batch mode, a lookup may be fused with joins.
                if (upstream instanceof OneInputTransformation<?, ?> lookup) {
                    finder.writeObject(lookup.getOperatorFactory());
                } else if (upstream instanceof AbstractMultipleInputTransformation<?> fused) {
                    finder.writeObject(fused.getOperatorFactory());
                }
            }
            return found;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
