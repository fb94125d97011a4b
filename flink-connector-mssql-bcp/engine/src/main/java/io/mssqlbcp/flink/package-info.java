/** The public API: {@link io.mssqlbcp.flink.MssqlSink} and its options. */
@NullMarked
package io.mssqlbcp.flink;

import org.jspecify.annotations.NullMarked;
