package io.mssqlbcp.flink.sink.plan;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.sink.input.Unpacker;
import io.mssqlbcp.flink.staging.StagedRows;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.UUID;

/** Knows where an {@link Unpacker}'s rows came from, and keeps account within their load. */
public interface Provenance extends Serializable {
    /** A source and a line in it, as {@code rejected_rows} has them, and as a message says it. */
    record Place(String source, long line, String text) {}

    Place place(long order);

    /** How to have bad rows skipped, to complete "Fix that, or". */
    String skipAdvice();

    /** Runs before the rows are published. */
    void receive(Session session, TableName target, StagedRows receipts, UUID loadId)
            throws SQLException;

    /** The server has refused a row that its receipt counts as loaded. */
    void refused(Session session, TableName target, long order, String error) throws SQLException;
}
