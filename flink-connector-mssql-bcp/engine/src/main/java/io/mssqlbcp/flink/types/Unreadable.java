package io.mssqlbcp.flink.types;

/** A value, or a whole record, cannot be read, which makes it a bad row. The message says why. */
public class Unreadable extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Unreadable(String reason) {
        // A skipped row may be one of millions, and its stack says nothing.
        super(reason, null, false, false);
    }

    public static Unreadable outOfRange() {
        return new Unreadable("is out of its range");
    }
}
