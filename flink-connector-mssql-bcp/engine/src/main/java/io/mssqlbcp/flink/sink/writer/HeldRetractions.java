package io.mssqlbcp.flink.sink.writer;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.bcp.BadValueException;
import io.mssqlbcp.flink.bcp.KeyEncoder;
import io.mssqlbcp.flink.bcp.RowBuffer;
import io.mssqlbcp.flink.bcp.RowFormat;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * The old rows of updates whose new rows have not come yet. A retraction is a delete only if no new
 * row follows, as when a filter drops that or the key changes; and nothing tells which it is but
 * waiting. So a writer holds each one until its key changes again, or the wait is over.
 */
public final class HeldRetractions {
    /** Counted from the first checkpoint that a retraction is held through. */
    public static final Duration WAIT = Duration.ofSeconds(10);

    /** A new row is never this far behind. Checkpoints carry these, so they must be few. */
    private static final int MAX_HELD = 1024;

    private static final class Held {
        final RowData key;
        @Nullable Long deadline;

        Held(RowData key) {
            this.key = key;
        }
    }

    private final KeyEncoder keys;
    private final DeleteCopier copier;

    /** Where a retraction's version or time is tried. Null if the sink's rule reads none. */
    private final @Nullable RowBuffer trial;

    /** Oldest first. */
    private final Map<List<ByteBuffer>, Held> held = new LinkedHashMap<>();

    HeldRetractions(RowFormat format) {
        this.keys = new KeyEncoder(format);
        this.copier = new DeleteCopier(format.rowType(), format.deleteFields());
        this.trial = format.sequence() < 0 ? null : new RowBuffer(format, 0);
    }

    /**
     * Returns the retraction that is a delete now, if any: the oldest, or one with a bad key.
     *
     * @throws BadValueException if its version or time is bad, which must not show only once it is
     *     a delete
     */
    @Nullable RowData hold(RowData retraction) {
        List<ByteBuffer> key = keys.of(retraction);
        if (key.isEmpty()) {
            return retraction;
        } else if (trial != null) {
            trial.clear();
            trial.add(retraction, 0, true);
        }

        held.remove(key);
        held.put(key, new Held(copier.deleteOf(retraction)));
        return held.size() > MAX_HELD
                ? requireNonNull(held.remove(held.keySet().iterator().next())).key
                : null;
    }

    /** Forgets the retraction that this change follows, even if the change is a bad row. */
    void supersede(RowData change) {
        if (!held.isEmpty()) {
            held.remove(keys.of(change));
        }
    }

    /** Called at each checkpoint, and at the end. Returns those that are deletes now. */
    List<RowData> release(boolean endOfInput) {
        long now = System.nanoTime();
        List<RowData> deletes = new ArrayList<>();
        for (Iterator<Held> all = held.values().iterator(); all.hasNext(); ) {
            Held one = all.next();
            if (one.deadline == null) {
                one.deadline = now + WAIT.toNanos();
            }
            if (endOfInput || now - one.deadline >= 0) {
                deletes.add(one.key);
                all.remove();
            }
        }
        return deletes;
    }

    List<RowData> stillHeld() {
        return held.values().stream().map(one -> one.key).toList();
    }
}
