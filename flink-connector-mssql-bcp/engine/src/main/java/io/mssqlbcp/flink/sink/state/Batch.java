package io.mssqlbcp.flink.sink.state;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.bcp.RowBuffer;
import io.mssqlbcp.flink.bcp.RowEncoder;
import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.BulkInsert;
import io.mssqlbcp.flink.sink.plan.Provenance;
import io.mssqlbcp.flink.sink.plan.SchemaChange;
import io.mssqlbcp.flink.staging.Heap;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;

/** Rows of one table and layout that one writer hands to the collector. */
public sealed interface Batch extends Message {
    /** What a batch holds. Checkpoints store these by name. */
    enum Destination {
        TARGET,
        REJECTED_ROWS,
        /** For the {@link Provenance}. */
        RECEIPTS,
        /** What its writer {@linkplain HeldRetractions holds} at a checkpoint, as deletes. */
        RETRACTIONS,
        /**
         * Retractions from before a restore. Each deletes its key unless a later change follows.
         */
        RESTORED_RETRACTIONS,
        /** For the target, but they keep the values of the columns that they lack. */
        PARTIAL_ROWS,
        /**
         * Such rows that may be repeats. One whose key has no row is dropped, as its delete has
         * come already.
         */
        OVERTAKEN_ROWS;

        public boolean isPartial() {
            return this == PARTIAL_ROWS || this == OVERTAKEN_ROWS;
        }
    }

    Destination destination();

    Layout layout();

    long rowCount();

    /** The same rows, for another table or purpose. */
    default Batch sentTo(TableName table, Destination destination) {
        return this instanceof Staged staged
                ? new Staged(table, destination, layout(), rowCount(), staged.rows())
                : new Carried(table, destination, layout(), rowCount(), ((Carried) this).rows());
    }

    /** Small enough to live in the checkpoint, so the server writes it only once. */
    record Carried(
            TableName table, Destination destination, Layout layout, long rowCount, ByteBuffer rows)
            implements Batch {
        /** The rows of a buffer that has no twins. */
        public static Carried of(Shape shape, RowBuffer rows, RowEncoder encoder) {
            return new Carried(
                    shape.table(),
                    shape.destination(),
                    shape.layout(),
                    rows.rowCount(),
                    ByteBuffer.wrap(encoder.encodeAll(rows)));
        }

        public static Carried empty(TableName table, Layout layout) {
            return new Carried(table, Destination.TARGET, layout, 0, ByteBuffer.allocate(0));
        }

        /** Those of one shape differ if a restored job numbers its rows and the last did not. */
        public static Collection<List<Carried>> byLayout(List<Batch> batches) {
            return Lists.groupBy(Message.only(Carried.class, batches), Carried::layout).values();
        }

        /** Sends batches of one layout as a single statement. */
        public static void send(List<Carried> batches, BulkInsert insert, Session session)
                throws SQLException {
            insert.run(
                    session, batches.stream().map(Carried::rows).iterator(), () -> rowsIn(batches));
        }
    }

    /** Already on the server. The table belongs to the checkpoint until it is published. */
    record Staged(TableName table, Destination destination, Layout layout, long rowCount, Heap rows)
            implements Batch {
        /** All rows of a table, for the target. */
        public Staged(TableName table, Layout layout, long rowCount, TableName heap) {
            this(table, Destination.TARGET, layout, rowCount, new Heap(heap));
        }

        public TableName heap() {
            return rows.table();
        }
    }

    /** Batches with the same shape can go to the server together, ordered or not. */
    record Shape(TableName table, Destination destination, Layout layout) {
        public SchemaChange.Demand demand() {
            return new SchemaChange.Demand(layout, !destination.isPartial());
        }
    }

    default Shape shape() {
        return new Shape(table(), destination(), layout().withOrder());
    }

    static List<List<Batch>> byShape(List<Batch> batches) {
        return List.copyOf(Lists.groupBy(batches, Batch::shape).values());
    }

    static List<Batch> boundFor(Destination destination, List<? extends Message> messages) {
        return Message.only(Batch.class, messages).stream()
                .filter(batch -> batch.destination() == destination)
                .toList();
    }

    /** Those that change rows of their tables. */
    static List<Batch> changes(List<? extends Message> messages) {
        return Message.only(Batch.class, messages).stream()
                .filter(
                        batch ->
                                batch.isFor(
                                        Destination.TARGET,
                                        Destination.PARTIAL_ROWS,
                                        Destination.OVERTAKEN_ROWS,
                                        Destination.RESTORED_RETRACTIONS))
                .toList();
    }

    static long rowsIn(List<? extends Batch> batches) {
        return batches.stream().mapToLong(Batch::rowCount).sum();
    }
}
