package io.mssqlbcp.flink.source;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The enumerator's state: the rows that no reader has been given.
 *
 * @param rest the end of the table that is still to be cut into splits; null if none is
 * @param rowsCut the rows in the splits that were cut so far
 */
record PendingSplits(List<Split> ready, @Nullable Split rest, long rowsCut) {}
