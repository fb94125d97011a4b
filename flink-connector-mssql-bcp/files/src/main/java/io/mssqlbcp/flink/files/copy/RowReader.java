package io.mssqlbcp.flink.files.copy;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.files.BadFileException;
import io.mssqlbcp.flink.files.ReadSettings;
import io.mssqlbcp.flink.files.Records;
import io.mssqlbcp.flink.files.convert.ValueReader;
import io.mssqlbcp.flink.files.infer.AmbiguityResolver;
import io.mssqlbcp.flink.files.infer.FileProfile;
import io.mssqlbcp.flink.types.SqlType;
import io.mssqlbcp.flink.types.Unreadable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Makes the sink's rows of one file's records. */
final class RowReader {
    /** A field that is loaded. {@code verbatim} is whether its column takes any text as it is. */
    private record Binding(
            int field, int target, SqlType type, ValueReader cells, boolean verbatim) {}

    private final PlannedFiles load;
    private final ReadSettings settings;
    private final boolean base64;
    private final GenericRowData row;
    private final Records records;
    private final Binding[] bindings;
    private final Map<Integer, String> unread = new HashMap<>();

    /** What each row starts as: the values that the file's path gives. */
    private final @Nullable Object[] constants;

    RowReader(PlannedFiles load, PlannedFiles.Planned planned, Records records) throws IOException {
        this.load = load;
        this.records = records;
        this.settings = load.settings();
        this.row = new GenericRowData(load.columns().targets().size());
        this.base64 = requireNonNull(planned.file().format()).isJson();
        Map<Integer, Binding> byField = new TreeMap<>();
        AmbiguityResolver resolver =
                new AmbiguityResolver(
                        maxRows ->
                                planned.file()
                                        .profile(
                                                settings,
                                                load.columns().tableColumns(),
                                                maxRows,
                                                (field, name) -> byField.containsKey(field)),
                        field -> byField.containsKey(field) && !byField.get(field).verbatim());
        List<String> fieldColumns = planned.mapping().fieldColumns();
        for (int field = 0; field < fieldColumns.size(); field++) {
            Binding binding = bind(field, fieldColumns.get(field), resolver);
            if (binding != null) {
                byField.put(field, binding);
            }
        }
        this.bindings = byField.values().toArray(Binding[]::new);
        records.readOnly(byField::containsKey);

        for (Partition constant : planned.mapping().constants()) {
            AmbiguityResolver alone =
                    new AmbiguityResolver(
                            maxRows -> FileProfile.of(constant.name(), constant.value(), settings),
                            field -> true);
            Binding binding = bind(0, constant.name(), alone);
            String bad = binding == null ? null : set(binding, constant.value());
            if (bad != null) {
                throw new BadFileException(
                        "from its path, " + bad + ". Pass columns to leave that column out");
            }
        }
        this.constants = IntStream.range(0, row.getArity()).mapToObj(row::getField).toArray();
    }

    /** Null if the column is not loaded. */
    private @Nullable Binding bind(int field, String column, AmbiguityResolver resolver) {
        int target = load.columns().indexOf(column);
        SqlType type = target < 0 ? null : load.columns().targets().get(target).type();
        if (type == null) {
            return null;
        }
        ValueReader cells = ValueReader.of(type, settings, load.zone(), base64, field, resolver);
        boolean verbatim = type.staged().isText() && type.kind() != SqlType.Kind.VECTOR;
        return new Binding(field, target, type, cells, verbatim);
    }

    /** Valid until the next call of {@link #read}. */
    RowData row() {
        return row;
    }

    /** The text for each field that a bad row lacks; empty if the record is bad as a whole. */
    Map<Integer, String> unread() {
        return unread;
    }

    /** Fills the row from the current record. Returns why that is bad, or null. */
    @Nullable String read() throws IOException {
        unread.clear();
        String flaw = records.flaw();
        if (flaw != null) {
            return flaw;
        }

        for (int i = 0; i < row.getArity(); i++) {
            row.setField(i, constants[i]);
        }
        String first = null;
        for (Binding binding : bindings) {
            Object value = records.value(binding.field());
            String bad;
            try {
                bad = set(binding, value);
            } catch (BadFileException e) {
                // A row that is bad anyway does not spoil its file.
                if (first == null) {
                    throw e;
                }
                bad = first;
            }
            if (bad != null) {
                first = first == null ? bad : first;
                if (!row.isNullAt(binding.target())
                        || unread.put(binding.target(), Records.text(requireNonNull(value)))
                                != null) {
                    // Two fields for one column.
                    unread.clear();
                    break;
                }
            }
        }
        return first;
    }

    /** Returns why the value is bad, or null. */
    private @Nullable String set(Binding binding, @Nullable Object written) throws IOException {
        Object value = written;
        if (!binding.verbatim() && value instanceof String text && !isBare(text)) {
            String stripped = text.strip();
            value = settings.isMissing(stripped) ? null : stripped;
        }
        if (value == null) {
            return null;
        } else if (!row.isNullAt(binding.target())) {
            return "two fields have a value for column " + name(binding);
        }
        try {
            row.setField(binding.target(), binding.cells().read(value));
        } catch (Unreadable e) {
            return "column "
                    + name(binding)
                    + " is "
                    + binding.type()
                    + ", and the value "
                    + Records.shown(value)
                    + " "
                    + e.getMessage();
        } catch (BadFileException e) {
            throw new BadFileException("in column " + name(binding) + ", " + e.getMessage());
        }
        return null;
    }

    /** The usual case, in which there is nothing to strip and no NULL to tell. */
    private boolean isBare(String text) {
        char last = text.isEmpty() ? ' ' : text.charAt(text.length() - 1);
        return last >= '0'
                && last <= '9'
                && text.charAt(0) > ' '
                && text.charAt(0) <= '9'
                && settings.nullValue() == null;
    }

    private String name(Binding binding) {
        return Sql.quote(load.columns().targets().get(binding.target()).name());
    }
}
