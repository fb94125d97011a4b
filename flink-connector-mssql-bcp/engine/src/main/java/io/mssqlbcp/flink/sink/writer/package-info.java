/** Rows to batches. */
@NullMarked
package io.mssqlbcp.flink.sink.writer;

import org.jspecify.annotations.NullMarked;
