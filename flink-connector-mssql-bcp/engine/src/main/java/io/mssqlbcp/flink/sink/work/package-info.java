/** A load's rows in a temp table, and the T-SQL that applies them. */
@NullMarked
package io.mssqlbcp.flink.sink.work;

import org.jspecify.annotations.NullMarked;
