package io.mssqlbcp.flink.bcp;

/** A value that its column cannot hold. The message completes "this value ...". */
public final class BadValueException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private int column = -1;

    BadValueException(String reason) {
        // A skipped row may be one of millions, and its stack says nothing.
        super(reason, null, false, false);
    }

    static BadValueException outOfRange() {
        return new BadValueException("is out of its range");
    }

    BadValueException in(int columnIndex) {
        this.column = columnIndex;
        return this;
    }

    /** The column's index in the layout. */
    public int column() {
        return column;
    }
}
