package io.mssqlbcp.flink.source;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.connection.Retries;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TransientException;
import io.mssqlbcp.flink.source.query.Condition;
import io.mssqlbcp.flink.source.query.KeyRange;
import io.mssqlbcp.flink.source.query.Select;
import io.mssqlbcp.flink.types.Comparability;
import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.utils.TypeConversions;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows for a lookup join's key. Flink trusts that they match, and the server may hold
 * more values equal than Flink does, so each row is checked here.
 */
public final class Lookup extends LookupFunction {
    private static final long serialVersionUID = 1L;

    private static final int MAX_KEYS = 100;
    private static final int KEYS_STEP = 25;

    /** The count of tries is what ends them. */
    private static final Retries RETRIES = new Retries(Duration.ofDays(1));

    /** A column of the join's key; {@code searched} if the server can look for its value. */
    private record KeyColumn(
            int field,
            boolean searched,
            RowData.FieldGetter inKey,
            RowData.FieldGetter inRow,
            DataStructureConverter<Object, Object> converter)
            implements Serializable {}

    private final Reading reading;
    private final Select select;
    private final List<KeyColumn> key = new ArrayList<>();
    private final int maxRetries;

    private transient @Nullable Session session;

    /**
     * @param keyFields the fields of the rows that a key's values are compared with
     */
    public Lookup(Reading reading, Select select, List<Integer> keyFields, int maxRetries) {
        this.reading = reading;
        this.select = select;
        this.maxRetries = maxRetries;
        for (int field : keyFields) {
            LogicalType type = reading.rowType().getTypeAt(field).copy(true);
            key.add(
                    new KeyColumn(
                            field,
                            Comparability.of(select.columns().get(field).type(), type)
                                    != Comparability.NONE,
                            RowData.createFieldGetter(type, key.size()),
                            RowData.createFieldGetter(type, field),
                            DataStructureConverters.getConverter(
                                    TypeConversions.fromLogicalToDataType(type))));
        }
        if (key.stream().noneMatch(KeyColumn::searched)) {
            throw new ValidationException(
                    "Cannot look up rows of "
                            + select
                            + " by "
                            + key.stream()
                                    .map(each -> select.columns().get(each.field()).name())
                                    .toList()
                            + ": the server does not compare such values as Flink does, so each"
                            + " lookup would read the whole table. Set 'lookup.cache' = 'FULL', or"
                            + " use a regular join.");
        }
    }

    @Override
    public void open(FunctionContext context) {
        session = Session.autoCommit(reading.connector().repeating());
    }

    @Override
    public Collection<RowData> lookup(RowData wanted) throws IOException {
        return lookUpAll(List.of(wanted)).get(0);
    }

    /** How many keys one query has room for. */
    int maxKeys() {
        return Math.max(1, Math.min(MAX_KEYS, select.spareParameters() / key.size()));
    }

    /** The rows of each key. */
    List<List<RowData>> lookUpAll(List<RowData> wanted) throws IOException {
        List<Condition> conditions =
                new ArrayList<>(
                        wanted.stream()
                                .map(this::condition)
                                .filter(condition -> !condition.equals(Condition.NEVER))
                                .distinct()
                                .toList());
        Map<List<Object>, List<RowData>> found = Map.of();
        if (!conditions.isEmpty()) {
            // Few lengths, so that the server keeps few plans.
            int length =
                    conditions.size() == 1
                            ? 1
                            : Math.min(
                                    maxKeys(),
                                    (conditions.size() + KEYS_STEP - 1) / KEYS_STEP * KEYS_STEP);
            conditions.addAll(Collections.nCopies(length - conditions.size(), conditions.get(0)));
            found = find(select.where(Condition.any(conditions)));
        }
        List<List<RowData>> rows = new ArrayList<>();
        for (RowData each : wanted) {
            List<Object> values = values(each, KeyColumn::inKey);
            rows.add(values.contains(null) ? List.of() : found.getOrDefault(values, List.of()));
        }
        return rows;
    }

    private Condition condition(RowData wanted) {
        List<Condition> conditions = new ArrayList<>();
        for (KeyColumn column : key) {
            Object value = column.inKey().getFieldOrNull(wanted);
            if (value == null) {
                return Condition.NEVER;
            } else if (column.searched()) {
                conditions.add(
                        Condition.mayEqual(
                                select.columns().get(column.field()),
                                column.converter().toExternal(value)));
            }
        }
        return conditions.contains(Condition.NEVER) ? Condition.NEVER : Condition.all(conditions);
    }

    private Map<List<Object>, List<RowData>> find(Select query) throws IOException {
        AtomicInteger failures = new AtomicInteger();
        try {
            return RETRIES.runOrFail(
                    requireNonNull(session),
                    () -> read(query),
                    e ->
                            e instanceof TransientException
                                    && failures.incrementAndGet() <= maxRetries);
        } catch (SQLException | ValidationException e) {
            throw reading.lookupFailure(e);
        }
    }

    private Map<List<Object>, List<RowData>> read(Select query) throws SQLException {
        Cursor cursor = new Cursor(reading, query, requireNonNull(session), KeyRange.ALL, false);
        Map<List<Object>, List<RowData>> rows = new HashMap<>();
        for (RowData row = cursor.next(); row != null; row = cursor.next()) {
            rows.computeIfAbsent(values(row, KeyColumn::inRow), any -> new ArrayList<>()).add(row);
        }
        return rows;
    }

    /** Equal just for the keys that Flink holds equal. */
    private List<Object> values(RowData row, Function<KeyColumn, RowData.FieldGetter> getter) {
        List<Object> values = new ArrayList<>(key.size());
        for (KeyColumn column : key) {
            Object value = getter.apply(column).getFieldOrNull(row);
            values.add(
                    value instanceof byte[] bytes
                            ? ByteBuffer.wrap(bytes)
                            : value instanceof DecimalData number
                                    ? number.toBigDecimal().stripTrailingZeros()
                                    : value);
        }
        return values;
    }

    @Override
    public void close() {
        if (session != null) {
            session.close();
        }
    }
}
