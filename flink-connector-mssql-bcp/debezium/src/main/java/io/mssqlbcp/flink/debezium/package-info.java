/** Reads Debezium's JSON messages as changes to tables. */
@NullMarked
package io.mssqlbcp.flink.debezium;

import org.jspecify.annotations.NullMarked;
