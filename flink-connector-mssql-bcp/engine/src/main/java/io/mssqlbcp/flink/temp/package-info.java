/** A session's temp tables. */
@NullMarked
package io.mssqlbcp.flink.temp;

import org.jspecify.annotations.NullMarked;
