package io.mssqlbcp.flink.bcp;

/** A row past {@link RowBuffer#MAX_ROW_BYTES}. It is too large to keep as a rejected row, too. */
public final class RowTooLargeException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    RowTooLargeException() {
        super(
                "a row's strings and binary values take more than "
                        + (RowBuffer.MAX_ROW_BYTES >> 20)
                        + " MiB (a character of a Unicode column takes two bytes)");
    }
}
