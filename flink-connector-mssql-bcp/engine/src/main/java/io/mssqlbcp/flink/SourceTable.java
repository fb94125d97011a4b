package io.mssqlbcp.flink;

import io.mssqlbcp.flink.common.RowTypes;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/**
 * A table of the source, with one version of its schema. It is immutable. Make one for each version
 * and share it among that version's {@link ChangeRecord}s.
 */
@PublicEvolving
public final class SourceTable implements Serializable {
    /**
     * Stands for a default that is no constant. The older rows then have NULL, and their table
     * needs a snapshot.
     */
    public static final String COMPUTED = "\0computed";

    private static final long serialVersionUID = 1L;

    private final List<String> name;
    private final RowType rowType;
    private final @Nullable RowType declaredType;
    private final List<String> key;

    /** Null in an object that an earlier release has serialized. */
    private final @Nullable Map<String, String> defaults;

    private transient int hash;

    private SourceTable(
            List<String> name,
            RowType rowType,
            @Nullable RowType declaredType,
            List<String> key,
            Map<String, String> defaults) {
        this.defaults = Map.copyOf(defaults);
        this.name = List.copyOf(name);
        this.rowType = rowType;
        this.declaredType = declaredType;
        this.key = List.copyOf(key);
        if (!rowType.getFieldNames().containsAll(key) || Set.copyOf(key).size() < key.size()) {
            throw new ValidationException(
                    "The key %s of %s must name distinct fields among %s."
                            .formatted(key, this, rowType.getFieldNames()));
        }
        if (!rowType.getFieldNames().containsAll(defaults.keySet())) {
            throw new ValidationException(
                    "The defaults of %s must be for fields among %s."
                            .formatted(this, rowType.getFieldNames()));
        }
        if (declaredType != null && !declaredType.getFieldNames().equals(rowType.getFieldNames())) {
            throw new ValidationException(
                    "The declared type of %s must have the fields %s."
                            .formatted(this, rowType.getFieldNames()));
        }
    }

    /**
     * A table with a schema.
     *
     * @param name its parts, the table's own last, as in {@code List.of("shop", "public",
     *     "orders")}
     * @param key the fields of its primary key; empty for none
     */
    public static SourceTable of(List<String> name, RowType rowType, List<String> key) {
        return new SourceTable(name, rowType, rowType, key, Map.of());
    }

    /**
     * A table whose fields are all strings, which a {@code TextValues} reads by the target's types.
     */
    @Internal
    public static SourceTable untyped(List<String> name, List<String> fields, List<String> key) {
        return new SourceTable(
                name,
                RowTypes.of(fields, field -> field, field -> VarCharType.STRING_TYPE),
                null,
                key,
                Map.of());
    }

    static SourceTable named(List<String> name) {
        return untyped(name, List.of(), List.of());
    }

    /**
     * The same table, whose columns are to be of these types. It is for values that Flink's own
     * types would cut, such as a {@code TIME(6)} that the rows hold as ISO 8601 text.
     */
    public SourceTable declaredAs(RowType columns) {
        return new SourceTable(name, rowType, columns, key, defaults());
    }

    /**
     * The same table, with the values that the source gave its older rows when it added these
     * columns. The sink does the same when it first sees such a column.
     *
     * @param values by field: a number's digits, 1 or 0, a time in ISO 8601, bytes in Base64, or
     *     {@link #COMPUTED}
     */
    public SourceTable withDefaults(Map<String, String> values) {
        return new SourceTable(name, rowType, declaredType, key, values);
    }

    /** What {@link #withDefaults} was given. */
    public Map<String, String> defaults() {
        return Objects.requireNonNullElse(defaults, Map.of());
    }

    /** The parts of its name. */
    public List<String> name() {
        return name;
    }

    /** The fields of its rows. */
    public RowType rowType() {
        return rowType;
    }

    /** The types that its columns are to have; empty if the target's decide. */
    public Optional<RowType> declaredType() {
        return Optional.ofNullable(declaredType);
    }

    /** The fields of its primary key; empty for none. */
    public List<String> key() {
        return key;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof SourceTable table
                        && name.equals(table.name)
                        && key.equals(table.key)
                        && rowType.equals(table.rowType)
                        && defaults().equals(table.defaults())
                        && Objects.equals(declaredType, table.declaredType));
    }

    @Override
    public int hashCode() {
        if (hash == 0) {
            hash = Objects.hash(name, rowType);
        }
        return hash;
    }

    @Override
    public String toString() {
        return String.join(".", name);
    }
}
