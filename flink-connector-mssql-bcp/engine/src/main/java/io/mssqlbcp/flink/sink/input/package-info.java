/** A stream's records as rows. */
@NullMarked
package io.mssqlbcp.flink.sink.input;

import org.jspecify.annotations.NullMarked;
