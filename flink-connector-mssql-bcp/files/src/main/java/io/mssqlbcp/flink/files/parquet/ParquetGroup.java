package io.mssqlbcp.flink.files.parquet;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import io.mssqlbcp.flink.files.Records;
import io.mssqlbcp.flink.types.JsonText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.parquet.io.api.Converter;
import org.apache.parquet.io.api.GroupConverter;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.ListLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapKeyValueTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.VariantLogicalTypeAnnotation;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** Gathers a Parquet row, or a struct, list or map within one. */
final class ParquetGroup extends GroupConverter {
    private final GroupType type;
    private final @Nullable Consumer<Object> parent;
    private final Converter[] children;
    private final boolean[] repeated;
    private final @Nullable Object[] values;

    /** The values of a repeated field. */
    private record Items(List<@Nullable Object> items) {}

    private record Members(Map<String, @Nullable Object> members) {}

    /** {@code parent} is null for the row. */
    ParquetGroup(GroupType type, SparkCalendar calendar, @Nullable Consumer<Object> parent) {
        if (type.getLogicalTypeAnnotation() instanceof VariantLogicalTypeAnnotation) {
            throw ParquetPrimitive.unreadable(type, "is VARIANT, which is not supported");
        }

        this.type = type;
        this.parent = parent;
        this.values = new Object[type.getFieldCount()];
        this.repeated = new boolean[values.length];
        this.children = new Converter[values.length];
        for (int i = 0; i < values.length; i++) {
            int field = i;
            Type child = type.getType(i);
            repeated[i] = child.isRepetition(Type.Repetition.REPEATED);
            Consumer<Object> taker =
                    repeated[i] ? value -> items(field).add(value) : value -> values[field] = value;
            children[i] =
                    child.isPrimitive()
                            ? ParquetPrimitive.of(child.asPrimitiveType())
                                    .converter(calendar.correcting(child.asPrimitiveType(), taker))
                            : new ParquetGroup(child.asGroupType(), calendar, taker);
        }
    }

    private List<@Nullable Object> items(int field) {
        return ((Items) requireNonNull(values[field])).items();
    }

    @Override
    public Converter getConverter(int field) {
        return children[field];
    }

    @Override
    public void start() {
        for (int i = 0; i < values.length; i++) {
            values[i] = repeated[i] ? new Items(new ArrayList<>()) : null;
        }
    }

    @Override
    public void end() {
        if (parent != null) {
            parent.accept(gathered());
        }
    }

    private Object gathered() {
        LogicalTypeAnnotation annotation = type.getLogicalTypeAnnotation();
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        if (annotation instanceof ListLogicalTypeAnnotation) {
            Type element = type.getType(0);
            // The format's rule for lists from before it had a level for the element.
            boolean wrapped =
                    !element.isPrimitive()
                            && element.asGroupType().getFieldCount() == 1
                            && !element.getName().equals("array")
                            && !element.getName().endsWith("_tuple");
            return new Items(
                    wrapped ? items(0).stream().map(item -> member(item, 0)).toList() : items(0));
        } else if (annotation instanceof MapLogicalTypeAnnotation
                || (annotation instanceof MapKeyValueTypeAnnotation && repeated[0])) {
            items(0).forEach(
                            entry ->
                                    members.put(
                                            Records.text(requireNonNull(member(entry, 0))),
                                            member(entry, 1)));
        } else {
            IntStream.range(0, values.length)
                    .forEach(i -> members.put(type.getFieldName(i), values[i]));
        }
        return new Members(members);
    }

    private static @Nullable Object member(@Nullable Object group, int index) {
        List<@Nullable Object> members =
                new ArrayList<>(((Members) requireNonNull(group)).members().values());
        return index < members.size() ? members.get(index) : null;
    }

    /** A field's value, as JSON if it is nested. */
    @Nullable Object value(int field) {
        Object value = values[field];
        return value instanceof Items || value instanceof Members
                ? new Records.Literal(JsonText.write(out -> write(out, value)))
                : value;
    }

    private static void write(JsonGenerator out, @Nullable Object value) throws IOException {
        if (value instanceof Items list) {
            out.writeStartArray();
            for (Object item : list.items()) {
                write(out, item);
            }
            out.writeEndArray();
        } else if (value instanceof Members group) {
            out.writeStartObject();
            for (Map.Entry<String, @Nullable Object> member : group.members().entrySet()) {
                out.writeFieldName(member.getKey());
                write(out, member.getValue());
            }
            out.writeEndObject();
        } else if (value == null || value instanceof Boolean || value instanceof Number) {
            out.writeObject(value);
        } else {
            out.writeString(Records.text(value));
        }
    }
}
