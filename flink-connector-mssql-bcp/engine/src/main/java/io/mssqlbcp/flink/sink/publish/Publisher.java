package io.mssqlbcp.flink.sink.publish;

import io.mssqlbcp.flink.sink.schedule.RowScheduler;
import io.mssqlbcp.flink.sink.work.Step;
import io.mssqlbcp.flink.sink.work.WorkTable;
import java.sql.SQLException;
import java.util.Optional;

/** Applies batches of one shape to one table, within a load's transaction. */
interface Publisher {
    /** Applies all rows that need this step, at once. */
    void apply(Step step) throws SQLException;

    /** Whether the input deletes rows. */
    default boolean deletes() {
        return false;
    }

    /** Whether the input deletes a stored row, and writes its key again. */
    default boolean createsAgain() throws SQLException {
        return false;
    }

    /** Called if another publisher may have changed the table. */
    default void restate() throws SQLException {}

    /** Whether it has rows that the sink's own rule forbids. */
    boolean breaksRule() throws SQLException;

    /**
     * Once its rows have been applied, by itself or by a scheduler. Returns those that must follow
     * them.
     */
    default Optional<WorkTable> finish() throws SQLException {
        return Optional.empty();
    }

    /** Its rows, for a {@link RowScheduler} to apply instead. */
    WorkTable rows() throws SQLException;
}
