package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.Unreadable;

/** A row has a value that its column cannot hold. The message completes "this value ...". */
public final class BadValueException extends Unreadable {
    private static final long serialVersionUID = 1L;

    private final int column;

    BadValueException(Unreadable value, int column) {
        super(String.valueOf(value.getMessage()));
        this.column = column;
    }

    /** The column's index in the layout. */
    public int column() {
        return column;
    }
}
