package io.mssqlbcp.flink.source;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.source.query.KeyRange;
import java.io.IOException;
import java.sql.SQLException;
import org.apache.flink.api.common.io.GenericInputFormat;
import org.apache.flink.api.common.io.NonParallelInput;
import org.apache.flink.core.io.GenericInputSplit;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Fills Flink's full lookup cache, which takes its rows only from an input format. */
public final class CacheLoad extends GenericInputFormat<RowData> implements NonParallelInput {
    private static final long serialVersionUID = 1L;

    private final Reading reading;

    private transient @Nullable Session session;
    private transient @Nullable Cursor cursor;
    private transient @Nullable RowData next;

    public CacheLoad(Reading reading) {
        this.reading = reading;
    }

    @Override
    public void open(GenericInputSplit split) throws IOException {
        session = Session.autoCommit(reading.connector());
        try {
            cursor = new Cursor(reading, reading.query(), session, KeyRange.ALL, false);
            next = cursor.next();
        } catch (SQLException | ValidationException e) {
            throw reading.lookupFailure(e);
        }
    }

    @Override
    public boolean reachedEnd() {
        return next == null;
    }

    @Override
    public RowData nextRecord(RowData reuse) throws IOException {
        RowData row = requireNonNull(next);
        try {
            next = requireNonNull(cursor).next();
        } catch (SQLException e) {
            throw reading.lookupFailure(e);
        }
        return row;
    }

    @Override
    public void close() {
        if (session != null) {
            session.close();
        }
    }
}
