package io.mssqlbcp.flink.sink.state;

import io.mssqlbcp.flink.staging.Ledger;
import java.util.List;
import java.util.UUID;

/**
 * What the collector keeps in a checkpoint.
 *
 * @param sinkId as in {@link Load.Sender}
 * @param newest the key of the last load that was emitted; its sequence is 0 before the first
 * @param oneLoadEmitted whether the load of a finite input was emitted, whose overwrite or T-SQL
 *     must never recur
 * @param held the messages that are in no load yet
 * @param retractions those that writers held, and will not know of after a restore
 */
public record CollectorState(
        UUID sinkId,
        Ledger.Key newest,
        boolean oneLoadEmitted,
        List<Message> held,
        List<Batch> retractions) {}
