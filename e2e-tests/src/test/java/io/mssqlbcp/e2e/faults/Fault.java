package io.mssqlbcp.e2e.faults;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** What can go wrong, and where. */
enum Fault {
    CUT_AT_LOGIN(Point.CONNECT),
    CUT_AT_STATEMENT(Point.STATEMENT),
    CUT_MID_BULK(Point.BULK),
    CUT_AFTER_BULK(Point.BULK),
    CUT_BEFORE_COMMIT(Point.COMMIT),
    CUT_AFTER_COMMIT(Point.COMMIT),
    STALL_MID_BULK(Point.BULK),
    STALL_BEFORE_COMMIT(Point.COMMIT),
    STALL_AFTER_COMMIT(Point.COMMIT),
    /** The client is cut off, and its COMMIT arrives once a successor is at the same load. */
    LATE_COMMIT(Point.COMMIT),
    /** Every connection is cut, and the next few are refused, as by a server that restarts. */
    OUTAGE(Point.STATEMENT),
    DEADLOCK_VICTIM(Point.STATEMENT),
    LOCK_TIMEOUT(Point.STATEMENT),
    AZURE_FAILOVER(Point.STATEMENT),
    AZURE_THROTTLING(Point.STATEMENT),
    AZURE_UNAVAILABLE(Point.STATEMENT),

    WRITER_FAILS(Point.ROW),
    COLLECTOR_FAILS(Point.COLLECTING),
    COMMITTER_FAILS_BEFORE(Point.BEFORE_PUBLISHING),
    COMMITTER_FAILS_AFTER(Point.AFTER_PUBLISHING),
    JOB_MANAGER_FAILOVER(Point.BEFORE_PUBLISHING),
    LOST_NOTICE(Point.NOTICE),
    ABORTED_CHECKPOINT(Point.SNAPSHOT),

    // Each lasts while the committer tries to publish, and is then put right.
    FILE_LOST(Point.READING_FILES),
    FILE_CUT_SHORT(Point.READING_FILES),
    FILE_ALTERED(Point.READING_FILES);

    /** A place that a job passes again and again. */
    enum Point {
        CONNECT(6),
        STATEMENT(60),
        BULK(15),
        COMMIT(4),
        ROW(400),
        COLLECTING(25),
        BEFORE_PUBLISHING(3),
        AFTER_PUBLISHING(3),
        NOTICE(4),
        SNAPSHOT(25),
        READING_FILES(3);

        /** Roughly how often it is passed in the course of three checkpoints. */
        final int frequency;

        Point(int frequency) {
            this.frequency = frequency;
        }
    }

    final Point point;

    Fault(Point point) {
        this.point = point;
    }

    /** For a fault of a file. Closing the result puts the file back, unless it has been deleted. */
    AutoCloseable damage(Path file) throws IOException {
        Path kept = Files.move(file, Path.of(file + ".kept"));
        byte[] bytes = Files.readAllBytes(kept);
        if (this == FILE_ALTERED && bytes.length > 0) {
            bytes[bytes.length - 1] ^= 1;
        }
        if (this != FILE_LOST) {
            Files.write(
                    file,
                    this == FILE_ALTERED
                            ? bytes
                            : Arrays.copyOf(bytes, Math.max(0, bytes.length - 1)));
        }
        return () -> kept.toFile().renameTo(file.toFile());
    }

    /** Whether it lasts until the client's time-out. */
    boolean isStall() {
        return this == STALL_MID_BULK || this == STALL_BEFORE_COMMIT || this == STALL_AFTER_COMMIT;
    }
}
